// The journals here are model-written for these tests.
import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const JOURNAL = "**Category**: bugfix\r\n**Outcome**: productive — fixed \u001b[32mflaky-login-test\u001b[0m\r\n";
const session = (repo, verb, ...args) => repo.json("session", verb, "--session", "s-118", ...args);
const codeOf = ({ status, problems }) => [status, problems[0].code];

it("records a selector's choice once, and grades it by the commits that follow", () => {
  const chosen = { tier: 2, task_id: "flaky-login-test", category: "docs", diversity_available: ["docs"], extra: 1 };
  const repo = project({ files: { "chosen.json": `\uFEFF${JSON.stringify(chosen)}`, "journal.md": JOURNAL } });
  expect(session(repo, "intent", "--selector", "chosen.json", "--category", "code", "--harness", "codex")).toEqual({
    status: 0,
    session_id: "s-118",
    created_at: expect.any(String),
    harness: "codex",
    tier: 2,
    task_id: "flaky-login-test",
    category: "code",
    target: null,
    reason: null,
    diversity_available: ["docs"],
    warnings: [],
    outcome: { state: "pending", deliverable_paths: [], lessons_updated: [] },
  });
  expect(codeOf(session(repo, "intent", "--task", "easier"))).toEqual([2, "intent-exists"]);

  repo.write("journal.md", `${JOURNAL}\r\n`);
  repo.commit("Only the journal");
  expect(session(repo, "score", "--journal", "journal.md").outcome).toMatchObject({
    grade: 0.75,
    deliverable_paths: [],
  });

  repo.write("src/löf in.ts", "fixed");
  repo.write("lessons/retries.md", "learnt");
  repo.commit();
  const { outcome } = session(repo, "score", "--journal", "journal.md");
  expect(outcome).toMatchObject({
    state: "completed_full",
    grade: 1,
    deliverable_paths: ["lessons/retries.md", "src/löf in.ts"],
    lessons_updated: ["lessons/retries.md"],
  });
  expect(session(repo, "score").outcome).toEqual(outcome);
  expect(repo.json("session", "stats")).toMatchObject({ count: 1, tasks: [{ task_id: "flaky-login-test", mean: 1 }] });
});

it("writes nothing for a broken selector, nulls for a silent one, and no grade for a missing journal", () => {
  const repo = project({ git: false, files: { "broken.json": '{"task_id":', "huge.md": "x".repeat(2 ** 20 + 1) } });
  expect(codeOf(session(repo, "intent", "--selector", "broken.json"))).toEqual([2, "selector-invalid"]);
  expect(codeOf(session(repo, "score"))).toEqual([2, "no-intent"]);
  expect(session(repo, "intent", "--selector", "-")).toMatchObject({ status: 0, task_id: null, tier: null });
  expect(codeOf(session(repo, "score", "--journal", "huge.md"))).toEqual([2, "journal-invalid"]);
  expect(session(repo, "score", "--journal", "gone.md").outcome).toMatchObject({ state: "no_journal", grade: null });
});

it("scores a contract made elsewhere in its own file, keeping its other fields", () => {
  const made = {
    created_at: "2020-01-04 13:02:00.123456+00:00",
    task_id: "flaky-login-test",
    own: [1],
    outcome: { model_grade: 0.4 },
  };
  const repo = project({ files: { "intent.json": JSON.stringify(made), "journal.md": JOURNAL, "login.ts": "" } });
  const { status, ...printed } = repo.json("session", "score", "--intent", "intent.json", "--journal", "journal.md");
  expect(printed).toMatchObject({ ...made, outcome: { model_grade: 0.4, grade: 1, deliverable_paths: ["login.ts"] } });
  expect([status, JSON.parse(repo.read("intent.json"))]).toEqual([0, printed]);
  repo.mission("session", "score", "--intent", "intent.json", "--journal", "journal.md");
  expect(repo.json("session", "stats").count).toBe(1);
});

it("grades each sprint by the next measurement, and a clone has the same grades", () => {
  const agent = `n=$(cat "$OUT/n" 2>/dev/null || echo 0); echo $((n + 1)) > "$OUT/n"
    case $n in
      0) mission session intent --json > "$OUT/intent" ;;
      1) exit 1 ;;
      2) touch unrelated ;;
      3) echo 1 > left; echo '{"note":"Switched to a loop because it is simpler."}' > "$MISSION_RESULT" ;;
      4) echo 0 > left ;;
    esac`;
  const repo = project({
    files: { left: "2\n" },
    mission: { agent, criteria: [{ id: "errors", measure: "seq $(cat left)", count: "[0-9]", target: "== 0" }] },
  });
  expect(repo.mission("run").status).toBe(0);
  const stats = repo.json("session", "stats");
  const [task] = stats.tasks;
  expect(task.series.map(({ state, grade }) => [state, grade])).toEqual([
    ["noop", 0],
    ["no_journal", null],
    ["blocked", 0.368],
    ["completed_partial", 0.589],
    ["completed_full", 1],
  ]);
  expect(task).toMatchObject({ task_id: "errors", pivot_share: 0.25, flagged: true });
  expect(JSON.parse(repo.read("../out/intent"))).toMatchObject({
    session_id: task.series[0].session_id,
    task_id: "errors",
  });
  const shown = repo.json("session", "score", "--session", task.series[3].session_id);
  expect(shown.outcome).toMatchObject({ task_state_change: "2 → 1", deliverable_paths: ["left"] });
  repo.git("clone", "--quiet", ".", "../clone");
  expect(repo.json("-C", "../clone", "session", "stats")).toEqual(stats);
});

it("opens a contract at each set, scores it when the goal ends, and keeps the grades through prune", () => {
  const repo = project();
  const past = ["--now", "2020-01-04T13:02:00Z"];
  session(repo, "set", "--text", "Find the leak");
  session(repo, "judge", "--blocked", "--reason", "No access to the heap dump");
  session(repo, "set", "--text", "Accept semicolons!");
  repo.write("semicolons.ts", ";");
  repo.commit();
  session(repo, "judge", "--done", "true", "--reason", "The tests pass");
  session(repo, "close", "--outcome", "achieved", ...past);
  const stats = repo.json("session", "stats");
  expect(stats.tasks).toMatchObject([
    { task_id: "find-the-leak", count: 1, series: [{ state: "blocked" }] },
    { task_id: "accept-semicolons", count: 1, mean: 1 },
  ]);
  repo.mission("session", "prune", "--now", "2040-01-01T00:00:00Z");
  expect(repo.mission("session", "list").stdout).not.toContain("s-118");
  expect(repo.json("session", "stats")).toEqual(stats);
});

it("takes the message that ends a goal's last turn as its journal, and no later one", () => {
  const repo = project();
  const stop = (last_assistant_message) =>
    repo.exec("mission", ["hook", "claude"], {
      input: JSON.stringify({ hook_event_name: "Stop", session_id: "s-118", cwd: repo.root, last_assistant_message }),
    });
  session(repo, "set", "--text", "Accept semicolons");
  repo.write("semicolons.ts", ";");
  repo.commit();
  session(repo, "judge", "--done", "true", "--reason", "The tests pass");
  stop("Switched to a real CSV parser because splitting broke quoted fields.");
  stop("Pivoted to something unrelated.");
  expect(session(repo, "score")).toMatchObject({
    task_id: "accept-semicolons",
    outcome: { grade: 0.8, pivoted: true },
  });
});
