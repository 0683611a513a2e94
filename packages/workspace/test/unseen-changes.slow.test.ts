import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const DROPS = "git config filter.strip.clean 'grep -v local || true'";
const CIPHER = "tr a-z n-za-m";
const ENCRYPTS = `git config filter.strip.clean '${CIPHER}'; git config filter.strip.smudge '${CIPHER}'`;
const NO_MODES = "git config core.fileMode false";
const FILES = { ".gitattributes": "*.nb filter=strip\n", script: "true\n", "a.nb": "first\n", "old/file": "" };

function night(before, agent, check, settings = {}) {
  const repo = project({ files: FILES, mission: { criteria: [{ id: "made", check }], agent, ...settings } });
  expect(repo.sh(`${before}; git add --renormalize . && git commit -qam Before --allow-empty`).status).toBe(0);
  return repo;
}
const lacks = ({ action, reason }) => (action === "DONE" ? reason.split(": ")[1]?.slice(0, -1) : action);
const inClone = (repo, check) => repo.sh(`git clone -q . $OUT/clone && cd $OUT/clone && ${check}`).status === 0;

describe("DONE, where git doesn't see a change,", () => {
  it.each([
    ["the mode of script", NO_MODES, "chmod +x script", "./script"],
    ["the mode of new", NO_MODES, "echo true > new; chmod +x new", "./new"],
    ["the mode of script", `chmod +x script; git add script; ${NO_MODES}`, "chmod -x script", "! test -x script"],
    ["the mode of script", "true", `${NO_MODES}; chmod +x script`, "./script"],
    [
      "the mode of link",
      "ln -s script link; git add link; git config core.symlinks false",
      "rm link; echo own > link",
      "grep own link",
    ],
    ["what a filter changes in a.nb", DROPS, "echo local >> a.nb", "grep local a.nb"],
    ["what a filter changes in b é.nb", DROPS, "printf 'x\\nlocal\\n' > 'b é.nb'", "grep local b*.nb"],
    ["the mode of new/file", `chmod +x old/file; git add old; ${NO_MODES}`, "mv old new", "new/file"],
    ["the empty folder out/", "true", "mkdir -p out/deep", "test -d out/deep"],
    ["the empty folder new/keep/", "mkdir old/keep", "mv old new", "test -d new/keep"],
    ["the removal of script", "true", "touch new", "test -f new && rm -f script && test -f ../out/check"],
  ])("names %s, after `%s; %s`", (what, before, agent, check) => {
    const repo = night(before, agent, check);
    repo.write("../out/check", "");
    const { step } = repo.json("run");
    expect([lacks(step), inClone(repo, check)]).toEqual([what, false]);
    expect([repo.json("status").step, repo.json("tick").reason]).toEqual([step, step.reason]);
  });

  it.each([
    ["a filter that gives back what it took", ENCRYPTS, "echo work >> a.nb"],
    ["core.autocrlf", `${ENCRYPTS}; git config core.autocrlf true`, "echo work | tee -a a.nb >> script"],
    ["CRLF that git takes out", "git config core.autocrlf input", "printf 'work\\r\\n' >> a.nb"],
    ["LFS", "git config filter.lfs.clean cksum; echo '*.nb filter=lfs' > .gitattributes", "echo work >> a.nb"],
    ["a file system where all may run", `${NO_MODES}; chmod -R +x *`, "echo work | tee new >> a.nb; chmod +x new"],
    [
      "a file that stands for a link",
      "ln -s a link; git add link; git config core.symlinks false; rm link; git checkout link",
      "echo work >> a.nb; ln -s a new",
    ],
    ["what was so before the run", `${NO_MODES}; chmod +x script; mkdir empty`, "echo work >> a.nb"],
  ])("names nothing for %s", (_, before, agent) => {
    expect(night(before, agent, "grep work a.nb").json("run").step.reason).toBe("Every criterion passes.");
  });

  it("names it to a loop of the caller's own, until a person commits it", () => {
    const repo = night(NO_MODES, "chmod +x script; mkdir out", "./script");
    for (let step = repo.json("tick"); step.argv; step = repo.json("tick"))
      repo.mission(...(step.action === "SPRINT" ? ["sprint", "exec"] : step.argv));
    expect(lacks(repo.json("tick"))).toBe("the mode of script, the empty folder out/");
    repo.sh("touch out/.keep; git add out; git add --chmod=+x script; git commit -qm Mine");
    expect(repo.json("run").step.reason).toBe("Every criterion passes.");
  });

  it("names the work of a run that was killed", () => {
    const work = "test -x script || { chmod +x script; kill -9 $(cat $OUT/pid); }";
    const repo = night(NO_MODES, work, "./script");
    repo.sh("echo $$ > $OUT/pid; exec mission run");
    expect(lacks(repo.json("run").step)).toBe("the mode of script");
  });
});

it.each([
  ["hides a file from git", "true", "git update-index --skip-worktree script; echo work > script", "grep work script"],
  ["removes a hidden file", "git update-index --assume-unchanged script", "rm script", "! test -f script"],
  ["changes a name's case", "git config core.ignoreCase true", "mv script Script", "test -f Script"],
  ["changes a folder's case", "git config core.ignoreCase true", "mv old Old", "test -f Old/file"],
  ["has its commit reset", "true", "touch new", "test -f new", "git reset -q HEAD^"],
  [
    "has its commit amended",
    "true",
    "touch new",
    "test -f new",
    "git rm -q --cached new; git commit -q --amend --allow-empty -C HEAD",
  ],
  ["has its commit added to", "true", "touch new", "test -f new", "echo x > new; git commit -qa --amend -C HEAD"],
])("gives no DONE that a clone belies, if a sprint %s", (_, before, agent, check, afterCommit) => {
  const repo = night(before, agent, check);
  const hook = `#!/bin/sh\ntest -n "$AGAIN" && exit; export AGAIN=1\n${afterCommit}\n`;
  if (afterCommit) writeFileSync(join(repo.root, ".git/hooks/post-commit"), hook, { mode: 0o755 });
  const { step } = repo.json("run");
  expect(step.cause ?? step.action).toMatch(/^(DONE|uncommitted)$/);
  expect(step.reason === "Every criterion passes.").toBe(inClone(repo, check));
});

it("saves, in a rollback, what a filter kept out of the commit", () => {
  const criteria = [
    { id: "kept", check: "! grep bad a.nb" },
    { id: "goal", check: "false" },
  ];
  const repo = night(DROPS, "echo bad >> a.nb", "", { criteria, rollback: true, budget: { sprints: 1 } });
  repo.sh("echo local >> a.nb; git add a.nb; mission run");
  const aside = repo.events("sprint.closed")[0].data.findings.find(({ kind }) => kind === "set-aside");
  expect([repo.read("a.nb"), aside?.files]).toEqual(["first\n", ["a.nb"]]);
  expect(repo.read(`${aside.saved}/a.nb`)).toBe("first\nlocal\nbad\n");
});
