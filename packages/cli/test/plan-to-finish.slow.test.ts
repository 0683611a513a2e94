import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { has, night } from "../../../test/support/checkouts.ts";
import { project, until } from "../../../test/support/project.ts";

const PRD =
  "\uFEFF# Don't `rm` it; $(touch x)\r\n\r\n- [x] Commas\r\n- [ ] Semicolons: <b>#1</b>\r\n- [ ] Tabs\r\n- [ ] Tabs\r\n";
const AGENT = `case "$MISSION_ROLE" in
  judge) test -e "$MISSION_GAP" && said=true || said=false; echo "{\\"passed\\":$said,\\"reason\\":\\"Looked\\"}" >"$MISSION_RESULT" ;;
  *) echo done >"$MISSION_GAP"; echo "{\\"note\\":\\"Build $MISSION_GAP\\"}" >"$MISSION_RESULT" ;;
esac`;
const code = ({ problems }) => problems?.[0]?.code;

function repo(agent = AGENT, files = {}) {
  const p = project({ files: { "README.md": "Hello\n", ...files } });
  writeFileSync(join(p.out, "agent.sh"), agent);
  return Object.assign(p, { plan: (...args) => p.json("plan", ...args, "--agent", 'sh "$OUT/agent.sh"') });
}

describe("a checklist", () => {
  it("goes to a finished branch, and the person's checkout never changes", () => {
    const p = repo();
    p.write("PRD.md", PRD);
    const start = p.git("rev-parse", "HEAD");
    const planned = p.plan("PRD.md", "--branch", "feat/importer");
    expect(planned.criteria.map(({ id }) => id)).toEqual(["semicolons-1", "tabs", "tabs-2"]);
    expect(planned.path).toBe(join(p.home, "project-feat-importer/mission.yaml"));
    expect(p.mission("approve").status).toBe(0);
    expect(code(p.json("finish"))).toBe("unmet");
    expect(p.json("run").step.action).toBe("DONE");

    const done = p.json("finish", "--code-only");
    expect(done).toMatchObject({ name: "feat-importer", title: "Don't `rm` it; $(touch x)" });
    expect(readFileSync(done.bodyFile, "utf8")).toMatch(/What a model judged.*Semicolons: (\\<|&lt;)b/s);
    expect(p.sh(`gh() { printf '%s\\n' "$@"; }; ${done.commands[1]}`).stdout).toContain(
      `main\n--head\nfeat/importer-code\n--title\n${done.title}\n`,
    );
    expect([p.git("rev-parse", "HEAD"), p.git("status", "--porcelain")]).toEqual([start, "?? PRD.md"]);
    expect(p.git("-C", "../project-feat-importer", "status", "--porcelain")).toBe("");
    expect(p.git("for-each-ref", "refs/mission")).toBe("");
    expect(p.git("log", "--format=%s", "main..feat/importer-code").split("\n")).toEqual([
      "Build tabs-2",
      "Build tabs",
      "Build semicolons-1",
    ]);
    expect(p.git("diff", "--name-only", "feat/importer-code", "feat/importer").split("\n")).toEqual([
      ".mission/.gitattributes",
      ".mission/archive/feat-importer/ledger.jsonl",
      ".mission/archive/feat-importer/mission.yaml",
    ]);

    for (const view of ["status", "log", "why", "report", "verify", "audit"])
      expect([view, p.mission(view, "--mission", "feat/importer").status]).toEqual([view, 0]);
    expect(code(p.json("hint", "More", "--mission", "feat-importer"))).toBe("archived");
    const inClone = p.sh(
      'git clone -q -b feat/importer . ../clone && cd ../clone && mission audit --recheck && test -z "$(git status -s)"',
    );
    expect(inClone).toMatchObject({ status: 0, stderr: expect.stringContaining("feat-importer") });
  });

  it("is refused, with nothing left behind, if it is done, too large, missing, or would overwrite", () => {
    const p = repo();
    p.write("done.md", "- [x] All of it\n");
    p.write("long.md", "- [ ] More\n".repeat(501));
    p.write("large.md", "x".repeat(300_000));
    const refusals = ["done.md", "long.md", "large.md", "gone.md"].map((file) => code(p.plan(file, "--branch", "b")));
    expect(refusals).toEqual(["nothing-to-do", "invalid-plan", "invalid-plan", "invalid-plan"]);
    p.write("PRD.md", PRD);
    const names = ["main", "a b", "-f"].map((name) => code(p.plan("PRD.md", `--branch=${name}`)));
    expect(names).toEqual(["branch-exists", "invalid-branch", "invalid-branch"]);
    p.write("mission.yaml", "mine");
    p.commit();
    expect([code(p.plan("PRD.md")), code(p.plan("PRD.md", "--branch", "b"))]).toEqual([
      "mission-exists",
      "mission-exists",
    ]);
    expect([p.git("branch", "--format=%(refname:short)"), existsSync(join(p.home, "project-b"))]).toEqual([
      "main",
      false,
    ]);
  });
});

it("takes a plan and a hint that start with a dash, and starts no agent on a mistyped path", () => {
  const p = repo();
  expect([code(p.plan("docs/PRD")), p.plan("").problems[0].message]).toEqual(["invalid-plan", "The plan is empty."]);
  expect(p.plan("- [ ] Tabs").status).toBe(0);
  p.mission("approve");
  expect(p.mission("hint", "--force is out", "--by", "- Ada").stdout).toContain("- Ada gave a hint: --force is out");
});

it("archives no edit that was not approved, and doesn't list a damaged archive as finished", () => {
  const p = repo();
  p.plan("- [ ] Tabs");
  p.mission("approve");
  p.write("mission.yaml", p.read("mission.yaml").replace("judge: Tabs", "judge: Commas"));
  expect(code(p.json("finish", "--unmet"))).toBe("unapproved");
  p.mission("approve");
  p.mission("finish", "--unmet");
  expect(p.json("list").missions[0].verdict).toBe("Finished, unmet");
  p.write(".mission/archive/main/ledger.jsonl", `junk\n${p.read(".mission/archive/main/ledger.jsonl")}`);
  expect(p.json("list").missions[0].verdict).not.toContain("Finished");
});

describe("a planner", () => {
  const count = 'echo >>"$OUT/starts"; N=$(wc -l <"$OUT/starts"); cp "$MISSION_BRIEF" "$OUT/brief-$N"';
  const draft = (check) => `printf 'mission: Greet\\ncriteria: [{ id: greets, check: ${check} }]\\n' >mission.yaml`;

  it("gets its faults back, and only its draft and new tests come home", () => {
    const p = repo(`${count}
      mkdir -p test; echo 'grep -q Bonjour README.md' >test/greets.sh; chmod +x test/greets.sh
      echo Bonjour >>README.md; echo x >feature.js; git add -A; git commit -qm "Do it all"
      case $N in 1) echo 'criteria: 3' >mission.yaml ;; 2) ${draft('"true"')} ;; *) ${draft("./test/greets.sh")} ;; esac`);
    const planned = p.plan("Greet in French");
    expect(planned).toMatchObject({ status: 0, tests: ["test/greets.sh"], protect: ["test/greets.sh"] });
    const briefs = [1, 2, 3].map((n) => readFileSync(join(p.out, `brief-${n}`), "utf8"));
    expect(briefs).toEqual(
      ["> Greet in French", "mission.yaml line 1", "passes already"].map((text) => expect.stringContaining(text)),
    );
    expect(p.git("show", "--format=", "--summary", "HEAD")).toBe(" create mode 100755 test/greets.sh");
    expect([p.git("status", "--porcelain"), p.read("README.md")]).toEqual(["?? mission.yaml", "Hello\n"]);
    expect(parse(p.read("mission.yaml"))).toMatchObject({ agent: 'sh "$OUT/agent.sh"' });
    expect(p.mission("approve").status).toBe(0);
  });

  it("gets back a test that holds a secret", () => {
    const p = repo(
      `${count}; mkdir -p test; ${draft("sh test/greets.sh")}
       if [ $N = 1 ]; then echo "false $(cut -d= -f2 .env)"; else echo false; fi >test/greets.sh`,
      { ".gitignore": ".env\n" },
    );
    p.write(".env", "API_KEY=tell-nobody-4711\n");
    expect(p.plan("Greet")).toMatchObject({ status: 0, tests: ["test/greets.sh"] });
    expect(readFileSync(join(p.out, "brief-2"), "utf8")).toContain("test/greets.sh holds the value of `API_KEY`");
    expect(p.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("tell-nobody");
  });

  it("is given up on after three returns, or at once if it can't work", () => {
    const p = repo(`${count}; ${draft('"true"')}`);
    expect(code(p.plan("Greet"))).toBe("invalid-plan");
    expect(readFileSync(join(p.out, "starts"), "utf8")).toHaveLength(4);
    expect(p.json("plan", "Greet", "--agent", "echo No key >&2; exit 1").problems).toMatchObject([
      { code: "agent-failing" },
    ]);
    expect(p.git("status", "--porcelain", "--ignored")).toBe("");
  });
});

describe("several missions", () => {
  it("are told apart by name", () => {
    const p = repo();
    p.write("PRD.md", PRD);
    p.plan("PRD.md", "--branch", "one");
    expect(p.json("init", "Other", "--branch", "two").next).toContain("mission run --mission two");
    expect(code(p.json("approve"))).toBe("several-missions");
    expect(p.mission("approve", "--mission", "one").status).toBe(0);
    expect(p.json("list").missions.map(({ name, step }) => [name, step.cause ?? step.action])).toEqual([
      ["one", "ASSESS"],
      ["two", "unapproved"],
    ]);
    expect(code(p.json("status", "--mission", "three"))).toBe("no-mission");
  });

  it("follow each other on one branch, and the second starts clean", () => {
    const p = night({ agent: 'note "First night"; touch done' });
    p.mission("hint", "Mind the first");
    expect(p.run()).toBe("DONE");
    expect(p.json("finish").commands[0]).toBe("git push origin main:refs/heads/get-it-right");
    expect(p.json("status").step.cause).toBe("no-mission");
    p.writeMission({
      criteria: [has("done"), has("more")],
      agent: 'cp "$MISSION_BRIEF" "$OUT/second"',
      budget: { sprints: 1 },
    });
    p.mission("approve");
    expect(p.run()).toBe("budget");
    expect(p.said("second")).toMatch(/^(?!.*(First night|Mind the first)).*Your gap: more/s);
    expect(p.json("status", "--mission", "main").step.action).toBe("DONE");
    expect(p.json("finish", "--unmet")).toMatchObject({
      name: "main-2",
      body: expect.not.stringContaining("mission hint"),
    });
    expect([readdirSync(join(p.root, ".mission/archive")), p.git("status", "--porcelain")]).toEqual([
      ["main", "main-2"],
      "",
    ]);
  });
});

describe("during a run", () => {
  it("a person hints, skips and answers, an agent can't, and nobody can finish", async () => {
    const p = night({
      criteria: [has("asks"), has("slow"), has("unwanted")],
      agent: `case $MISSION_GAP in
        asks) if grep -q "Use tabs" "$MISSION_BRIEF"; then touch asks; else echo '{"question":"Tabs or commas?"}' >"$MISSION_RESULT"; fi ;;
        slow) mission hint "I am a person" 2>"$OUT/refused"; mission skip slow 2>>"$OUT/refused"; pause slow; touch slow ;;
      esac`,
    });
    const run = p.start(["run", "--json", "--notify", 'cat >>"$OUT/notified"']);
    await p.reached("slow");
    await until(() => p.count("notified") === 1);
    expect(JSON.parse(p.said("notified"))).toMatchObject({
      cause: "question",
      question: "Tabs or commas?",
      gaps: ["asks"],
      running: true,
    });
    expect(p.said("refused").match(/human-only/g)).toHaveLength(2);
    expect(code(p.json("finish", "--unmet"))).toBe("already-running");
    expect(
      [
        ["hint", "Keep it small"],
        ["hint", "Use tabs", "--gap", "asks"],
        ["skip", "unwanted"],
      ].map((args) => p.mission(...args).status),
    ).toEqual([0, 0, 0]);
    p.resume("slow");
    expect(JSON.parse((await run.ended).stdout).step).toMatchObject({ cause: "skipped" });
    expect(p.said("starts")).toBe("asks\nslow\nasks\n");
    expect(p.said("brief-3")).toMatch(/Keep it small.*Tabs or commas\?/s);
  });
});
