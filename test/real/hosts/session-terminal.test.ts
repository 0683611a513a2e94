import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { until } from "../../support/project.ts";
import { hostProject } from "./harness.ts";
import { continuations, GOAL, goalOf, SET } from "./session-scenarios.ts";
import { openTerminal } from "./terminal.ts";

// What a person sees and types in the hosts' own terminal interfaces.

const SET_WITH_CHECK = { shell: `${SET} --check 'test -f fixed'` };
const WAIT_FOR_GO = 'until [ -e "$OUT/go" ]; do sleep 0.2; done';

async function opened(name, script, options) {
  const repo = await hostProject(name, { script });
  repo.mission("install", name);
  repo.writeHome(".config/mission-ledger/sessions.json", JSON.stringify({ retros: [] }));
  const terminal = await openTerminal(name, repo, options);
  const reaches = (reply) => until(() => repo.model.requests.at(-1)?.reply === reply, JSON.stringify(reply));
  return { repo, terminal, reaches };
}

it.each([
  ["claude", "/mission"],
  ["codex", "$mission"],
])(
  "%s keeps the turns over Escape, obeys a pause typed meanwhile, and shows the drift and the grade",
  async (name, command) => {
    const [hang, slow] = [{ hang: true }, { shell: WAIT_FOR_GO }];
    const { repo, terminal, reaches } = await opened(name, [SET_WITH_CHECK, "One.", hang, slow, "Two.", "Paused."]);
    await terminal.type(`${command} ${GOAL}`);
    await reaches(hang);
    await terminal.press("Escape");
    await terminal.shows(/interrupted/i);
    await terminal.type(`${command} continue`);
    await terminal.shows("The goal goes on, with 1 of 20 turns used.");

    await reaches(slow);
    await terminal.type(`${command} pause`);
    await terminal.shows(/queued|to be submitted/i);
    repo.sh('touch "$OUT/go"');
    await terminal.shows(`The goal was paused. To go on, use ${command} resume`);
    // Claude Code gives the command a turn of its own, and Codex adds it to the one in progress.
    await terminal.shows(name === "claude" ? "● Paused." : /Two\..*Worked for/);
    expect(goalOf(repo)).toMatchObject({ state: "paused" });
    expect(repo.model.requests.filter(({ latest }) => latest.includes("(turn 2 of 20)"))).toEqual([]);

    repo.model.play([
      { shell: "mission session verdict drifted --cause 'Restyled the site'" },
      { shell: "touch fixed && git add -A && git commit -qm 'Accept semicolons'" },
    ]);
    await terminal.type(`${command} resume`);
    const screen = await terminal.shows(/DRIFTED: "Restyled the site".*The goal is achieved.*Grade 1\.00/);
    expect(screen).not.toMatch(/hook (?:reported a problem|error|failed)/i);
  },
);

it("claude waits for a background job without spending a turn, and shows that in the status line", async () => {
  const input = { command: WAIT_FOR_GO, description: "Build the fixtures", run_in_background: true };
  const job = { tool: { name: "Bash", input } };
  // The check outlasts the redraw that follows a message.
  const set = { shell: `${SET} --check 'test -f fixed && sleep 2'` };
  const { repo, terminal } = await opened("claude", [set, job, "Waiting.", { shell: "touch fixed" }]);
  await terminal.type(`/mission ${GOAL}`);
  await terminal.shows(/The goal waits for "Build the fixtures".*mission: 0 of 20 turns · waiting for a job/);
  expect([repo.model.requests.length, goalOf(repo).state]).toEqual([3, "active"]);
  repo.sh('touch "$OUT/go"');
  await terminal.shows("mission: 1 of 20 turns · achieved · grade");
  expect(continuations(repo)).toEqual([]);
});

it("claude pauses the goal at an API error, says so, and goes on with the next message", async () => {
  const { repo, terminal } = await opened("claude", () => ({ error: "bad-request" }));
  await terminal.type(`/mission ${GOAL}`);
  await until(() => repo.json("session", "status").goal?.state === "paused", "the pause");
  repo.model.play(["One.", { shell: "mission session judge --done true --reason Seen" }]);
  await terminal.type("Try again");
  await terminal.shows(/An API error ended the turn: 400.*not achieved yet \(turn 1 of 20\).*the goal is done/);
});

describe.each([
  ["claude", "/mission"],
  ["codex", "$mission"],
  ["pi", "/mission"],
])("%s", (name, command) => {
  const DONE = { shell: "mission session judge --done true --reason Seen" };

  it("takes no passing check for done while the agent doubts, and waits through a retro for its answer", async () => {
    const { repo, terminal } = await opened(name, [
      { shell: `${SET} --check 'test -f installed'` },
      { shell: "touch installed" },
      "The tests pass, but the feature is not done.",
      { shell: "mission session judge --done false --reason 'No parser yet'" },
      "More to come.",
      { shell: "touch parser.js" },
      "QUESTION: Tabs too?",
    ]);
    await terminal.type(`${command} ${GOAL}`);
    await terminal.shows(/not achieved yet \(turn 1 of 20\).*turn 2 of 20.*waits for your answer: "Tabs too\?"/);
    repo.write(".mission/sessions.json", JSON.stringify({ retros: [{ name: "mini", intervalMs: 1000 }] }));
    if (name === "pi") {
      await terminal.type("/reload");
      await terminal.shows(/Reloaded.*waiting for your answer/);
    }
    await sleep(4000);
    expect([repo.model.requests.length, goalOf(repo).state]).toEqual([7, "active"]);
    expect(repo.has(".mission/local/archive")).toBe(false);
    expect(repo.json("session", "stats").count).toBe(0);

    repo.model.play([DONE]);
    await terminal.type("Tabs as well");
    await terminal.shows(/the goal is done.*Grade/);
  });

  it("asks about a mistyped command, cancels a goal, and gives no good grade without evidence", async () => {
    const { repo, terminal } = await opened(name, ["QUESTION: Which parser?"]);
    await terminal.type(`${command} Fix the CSV parser`);
    await terminal.shows("waits for your answer");
    await terminal.type(`${command} stauts`);
    await terminal.shows("Did you mean status?");
    expect([repo.model.requests.length, goalOf(repo).text]).toEqual([1, "Fix the CSV parser"]);
    await terminal.type(`${command} cancel`);
    await terminal.shows(/The goal was cleared|no goal now/);

    const set = "mission session set --text 'Fix the CSV parser'";
    const drift = "mission session verdict drifted --cause 'The logger'";
    for (const [work, grade] of [
      [set, "no check proved it, and no file changed"],
      [`${set}; touch site.css; git add -A; git commit -qm Style`, "named after the goal (site.css)"],
      [
        `${set} --scope src; mkdir src; touch src/log.js; git add -A; git commit -qm Log; ${drift}`,
        "Grade 0.43. Off the task",
      ],
    ]) {
      repo.model.play([{ shell: work }, DONE, "Fixed the CSV parser."]);
      await terminal.type(`Go on, for ${work.length} turns`);
      await terminal.shows(grade);
    }
  });
});

it.each([
  ["claude", "/mission", 2],
  ["codex", "$mission", 1],
])("%s is left alone in plan mode", async (name, command, presses) => {
  const { repo, terminal } = await opened(name, ["QUESTION: Shall we plan?", "Here is a plan."]);
  await terminal.type(`${command} ${GOAL}`);
  await terminal.shows("waits for your answer");
  for (let press = 0; press < presses; press += 1) await terminal.press("BTab").then(() => sleep(500));
  await terminal.shows(/plan mode/i);
  await terminal.type("Plan it first");
  await terminal.shows(/Here is a plan\..* for [<\d]/);
  expect([continuations(repo), goalOf(repo)]).toMatchObject([[], { state: "active", turns_used: 0 }]);
});

it("codex runs a check that was chosen in its sandbox only once the person approves", async () => {
  const flags =
    "--sandbox workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true -c allow_login_shell=false";
  const done = { shell: "mission session judge --done true --reason Seen" };
  const { repo, terminal } = await opened(
    "codex",
    [
      { shell: `${SET} --check 'touch ~/x'` },
      "One.",
      {
        shell: `env -u CODEX_THREAD_ID ${SET} --session "$CODEX_THREAD_ID" --check 'touch ~/x'; mission session approve`,
      },
      done,
      "QUESTION: Will you approve the check?",
    ],
    { command: `codex --dangerously-bypass-hook-trust ${flags}` },
  );
  await terminal.type(`$mission ${GOAL}`);
  await terminal.shows(/"touch ~\/x".*use \$mission approve.*waits for your answer/);
  expect([repo.has("../x"), goalOf(repo).state]).toEqual([false, "active"]);
  repo.model.play([done]);
  await terminal.type("$mission approve");
  await terminal.shows("the goal is done");
  expect(repo.has("../x")).toBe(true);
});
