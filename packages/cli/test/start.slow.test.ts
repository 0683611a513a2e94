import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { project } from "../../../test/support/project.ts";

/** It plans with `$OUT/planner.sh`, and its work is a file named for the gap, which is what its judge looks for. */
const AGENT = `case "$MISSION_ROLE" in
  plan) cp "$MISSION_BRIEF" "$OUT/planner-brief"; sh "$OUT/planner.sh" ;;
  judge) cp "$MISSION_BRIEF" "$OUT/judge-$MISSION_GAP"; test -e "$MISSION_GAP" && said=true || said=false
    echo "{\\"passed\\":$said,\\"reason\\":\\"Looked\\"}" >"$MISSION_RESULT" ;;
  *) echo "$MISSION_GAP" >>"$OUT/sprints"; echo done >"$MISSION_GAP" ;;
esac`;
const BY_SCRIPT = ["--agent", 'sh "$OUT/agent.sh"'];
const code = ({ problems }) => problems?.[0]?.code;

function repo(files = {}) {
  const p = project({ files: { "README.md": "Hello\n", ...files } });
  writeFileSync(join(p.out, "agent.sh"), AGENT);
  return Object.assign(p, {
    planner: (script) => writeFileSync(join(p.out, "planner.sh"), script),
    said: (name) => readFileSync(join(p.out, name), "utf8"),
    branches: () => p.git("branch", "--format=%(refname:short)").split("\n"),
  });
}

const drafting = (id, more = "") => `mkdir -p test; echo 'test -e ${id}' >test/${id}.sh
  cat >mission.yaml <<'END'
mission: Accept ${id}
criteria: [{ id: ${id}, check: sh test/${id}.sh }]
${more}
END`;

it("goes from a sentence to a pull request, and on through a second night after a merge of main", () => {
  const p = repo({ Makefile: "test:\n\tsh test/old.sh\n", "test/old.sh": "grep -q Hello README.md\n" });
  p.planner(drafting("semicolons", "sandbox: false\njudge: echo yes\nbudget: { sprints: 900 }\nprotect: ['!test/**']"));
  p.write("README.md", "Hello, and a draft of mine\n");
  const before = [p.git("rev-parse", "HEAD"), p.git("status", "--porcelain", "--branch")];

  const first = p.mission("start", "Accept semicolons in the importer", "--until", "7am", "--yes", ...BY_SCRIPT);
  expect(first, first.stderr).toMatchObject({ status: 0 });
  expect(first.stdout).toMatch(/new branch accept-semicolons-importer.*FAIL {2}semicolons.*pass {2}tests/s);
  expect(first.stdout).toMatch(
    /at least 1 sprint and 0 verdicts.*Until: [^\n]* 07:00:00.*Budget: 30 sprints.*may reach everything/s,
  );
  expect(first.stdout).toMatch(/left out: budget, judge, sandbox.*without your uncommitted changes.*DONE/s);
  const worktree = join(p.home, "project-accept-semicolons-importer");
  const file = join(worktree, "mission.yaml");
  const written = parse(readFileSync(file, "utf8"));
  expect(written.mission).toBe("Accept semicolons\n\nAccept semicolons in the importer");
  expect(JSON.stringify(written.protect)).not.toMatch(/semicolons|!/);
  expect(p.json("finish")).toMatchObject({ status: 0, title: "Accept semicolons" });
  expect([p.git("rev-parse", "HEAD"), p.git("status", "--porcelain", "--branch")]).toEqual(before);

  p.write("test/old.sh", "grep -q Hello README.md # as main has it now\n");
  p.write("theirs.txt", "Someone else's work\n");
  p.commit();
  p.git("-C", worktree, "merge", "--no-edit", "main");
  expect(p.json("plan", "--add", "- [ ] Tabs").problems).toMatchObject([{ code: "archived" }]);
  expect(p.mission("reopen").status).toBe(0);
  const edited = readFileSync(file, "utf8").replace("criteria:\n", "criteria: # mine\n");
  writeFileSync(file, edited);
  p.write("review.md", "Keep it small.\n\n- [ ] Tabs\n");
  const added = p.json("plan", "--add", "review.md");
  expect(added).toMatchObject({ criteria: [{ id: "tabs" }], changedPins: ["test/old.sh"], least: { sprints: 1 } });
  expect(added.next).toContain("mission baseline new --reset-budget");
  const lines = readFileSync(file, "utf8").split("\n");
  expect(lines.filter((line) => edited.split("\n").includes(line)).join("\n")).toBe(edited);
  expect(code(p.json("approve"))).toBe("pins-changed");

  p.planner(drafting("quotes"));
  const second = p.mission("start", "--add", "Accept quotes too", "--yes");
  expect(second, second.stderr).toMatchObject({ status: 0 });
  expect(second.stdout).toMatch(/Added to.*FAIL {2}quotes.*have changed.*test\/old\.sh.*DONE/s);
  expect(p.said("planner-brief")).toMatch(/The mission so far.*id: tabs/s);
  expect(p.said("sprints")).toBe("semicolons\ntabs\nquotes\n");
  expect(p.said("judge-tabs")).toMatch(/^> A\s+semicolons$/m);
  expect(p.said("judge-tabs")).not.toContain("theirs.txt");
  expect(p.json("finish")).toMatchObject({ status: 0, name: "accept-semicolons-importer" });
  expect(p.mission("audit").status).toBe(0);
});

it("refuses before it pays a planner, and leaves no branch", () => {
  const p = repo();
  p.planner("exit 1");
  const refusals = [
    p.json("start", "Greet", ...BY_SCRIPT),
    p.json("start", "Greet", "--yes", "--until", "whenever", ...BY_SCRIPT),
    p.json("start", "- [ ] Greet", "--yes"),
    p.json("start", "- [ ] Greet", "--yes", "--agent", "codex"),
    p.json("start", "--add", "- [ ] Greet", "--yes"),
  ];
  expect(refusals.map(code)).toEqual(["usage", "usage", "no-agent", "agent-missing", "no-mission"]);
  writeFileSync(join(p.bin, "bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  p.env.MISSION_SANDBOX = "on";
  expect(code(p.json("start", "Greet", "--yes", ...BY_SCRIPT))).toBe("no-sandbox");
  expect([p.branches(), existsSync(join(p.out, "planner-brief"))]).toEqual([["main"], false]);
});

it("leaves a plan whose setup fails, says how to discard it, and takes no branch's name", () => {
  const p = repo({ "package.json": '{"scripts":{"test":"node --test"},"dependencies":{"a":"1"}}' });
  writeFileSync(join(p.bin, "npm"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  p.git("branch", "greet/old");
  const { status, stdout, stderr } = p.mission("start", "- [ ] Greet", "--yes", ...BY_SCRIPT);
  expect([status, stderr]).toEqual([2, expect.stringContaining("[setup-failed]")]);
  expect(stdout).toContain("The plan is in ../project-greet-2/mission.yaml");
  expect(p.sh(stdout.trim().split("\n").at(-1)).status).toBe(0);
  expect(p.branches()).toEqual(["greet/old", "main"]);
});
