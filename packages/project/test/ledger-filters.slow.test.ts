import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import which from "which";
import { LEDGER } from "../../../test/support/ledger-lines.ts";
import { CLI, project } from "../../../test/support/project.ts";
import { releaseCli } from "../../../test/support/releases.ts";

const INSTALL = fileURLToPath(new URL("../../../test/support/install.sh", import.meta.url));
const MISSION = { criteria: [{ id: "made", check: "test -f made" }], agent: "touch made" };

function gitLfs() {
  const tools = join(tmpdir(), "mission-ledger-git-lfs");
  const path = which.sync("git-lfs", { nothrow: true }) ?? join(tools, "bin/git-lfs");
  if (!existsSync(path)) execFileSync("bash", ["-ec", '. "$0"; conda_install "$1" git-lfs git-lfs', INSTALL, tools]);
  return path;
}

const ROT13 = "tr a-zA-Z n-za-mN-ZA-M";
const SETTINGS = {
  "Git LFS": "git lfs track '*.jsonl'",
  "Git LFS on the whole folder": "git lfs track '.mission/**'",
  "a filter": `git config --global filter.r.clean '${ROT13}'; git config --global filter.r.smudge '${ROT13}'; echo '*.jsonl filter=r' > .gitattributes`,
  "an encoding": "echo '*.jsonl working-tree-encoding=UTF-16' > .gitattributes",
  "CRLF and ident": "git config --global core.autocrlf true; echo '*.jsonl text eol=crlf ident' > .gitattributes",
  binary: "echo '*.jsonl binary' > .gitattributes",
};

/** A repository whose ledger one release has written under a setting, with an event of their own on two branches. */
function branched(setting, cli, folder = ".") {
  const repo = project({ files: { [`${folder}/README.md`]: "" } });
  symlinkSync(gitLfs(), join(repo.bin, "git-lfs"));
  const sh = (script) => expect(repo.sh(`set -e; ${script}`)).toMatchObject({ status: 0 });
  const write = (...args) => {
    expect(repo.exec("node", [cli, "-C", folder, ...args]).status).toBe(0);
    repo.commit();
  };
  sh(`git lfs install --skip-repo; ${SETTINGS[setting]}`);
  repo.write(`${folder}/mission.yaml`, JSON.stringify({ mission: "Make it", ...MISSION }));
  write("approve");
  repo.git("switch", "-qc", "side");
  write("events", "emit", "x.side", "--data", '"$Id$"');
  repo.git("switch", "-q", "main");
  write("events", "emit", "x.main");
  const ask = (...args) => repo.json("-C", folder, ...args);
  /** With no filter's help, as on another machine. */
  const committed = () => repo.git("cat-file", "blob", `HEAD:./${folder}/${LEDGER}`).match(/"type":"x\.\w+/g)?.length;
  return { ...repo, sh, ask, committed };
}

it.each(Object.keys(SETTINGS))("exempts a new ledger from %s", (setting) => {
  const repo = branched(setting, CLI);
  repo.git("merge", "--no-edit", "side");
  expect(repo.committed()).toBe(2);
  repo.sh("git clone -q . ../clone");
  expect(repo.json("-C", "../clone", "verify")).toMatchObject({ status: 0, events: 4 });
  expect(repo.read(`../clone/${LEDGER}`)).toBe(repo.read(LEDGER));
});

describe("a ledger that the first release committed through a filter", () => {
  it.each([
    ["Git LFS", "git merge --no-edit side", "."],
    ["Git LFS", "git merge --no-commit side", "app"],
    ["Git LFS", "git rebase side", "."],
    // That release's repair emptied the file.
    ["Git LFS", `git merge --no-edit side; node ${releaseCli("0.1")} repair`, "."],
    // The joined pointers go into LFS, and no commit names the other side any more.
    [
      "Git LFS",
      "git merge --squash side; git branch -D side; git add --renormalize .; git commit -qm Squash; git reflog expire --expire=now --all",
      ".",
    ],
    // One side is exempt already.
    ["Git LFS", "mission repair; git commit -qam Exempt; git merge --no-edit side", "."],
    ["a filter", "mission -C app repair; git commit -qam Exempt; git merge --no-edit side", "app"],
  ])("is recovered from %s after: %s", (setting, operation, folder) => {
    const repo = branched(setting, releaseCli("0.1"), folder);
    repo.sh(operation);
    expect(repo.ask("verify").status).toBe(2);
    expect(repo.ask("repair")).toMatchObject({ status: 0, repaired: true, events: 4 });
    repo.commit();
    expect(repo.committed()).toBe(2);
    expect(repo.ask("verify")).toMatchObject({ status: 0, events: 4 });
  });

  it("leaves LFS with the next run", () => {
    const repo = branched("Git LFS", releaseCli("0.1"));
    expect(repo.mission("run").status).toBe(0);
    expect([repo.committed(), repo.git("status", "--porcelain")]).toEqual([1, ""]);
  });

  it("is left alone while LFS lacks one side", () => {
    const repo = branched("Git LFS", releaseCli("0.1"));
    const id = /sha256:(\w+)/.exec(repo.git("cat-file", "blob", `side:${LEDGER}`))[1];
    repo.git("merge", "--no-edit", "side");
    rmSync(join(repo.root, ".git/lfs/objects", id.slice(0, 2), id.slice(2, 4), id));
    const before = repo.read(LEDGER);
    expect(repo.ask("tick").reason).toContain("Git LFS pointer");
    const { status, problems } = repo.ask("repair");
    expect([status, problems[0].code, repo.read(LEDGER)]).toEqual([2, "missing-events", before]);
    expect(problems[0].message).toContain(id.slice(0, 12));
    expect(repo.ask("repair", "--drop")).toMatchObject({ status: 0, events: 3 });
  });
});

it("empties a ledger only on a person's word, and says so", () => {
  const repo = project({ mission: MISSION, git: false });
  repo.write(LEDGER, "c2NyYW1ibGVk\n");
  expect(repo.json("repair")).toMatchObject({ status: 2, problems: [{ code: "missing-events" }] });
  expect(repo.read(LEDGER)).toBe("c2NyYW1ibGVk\n");
  expect(repo.mission("repair", "--drop").stdout).toMatch(/Saved the file[\s\S]*now empty/);
});
