import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { project } from "../../support/project.ts";

const OPERATIONS = [
  ["merge", "git merge other"],
  ["rebase", "git rebase other"],
  ["rebase", "git rebase --apply other"],
  ["cherry-pick", "git cherry-pick other"],
  ["cherry-pick", "git cherry-pick other~1 other"],
  ["revert", "git revert --no-edit other"],
  ["am", "git format-patch -1 --stdout other | git am"],
  ["am", "git format-patch -1 --stdout other | git am -3"],
  ["bisect", "git bisect start"],
];

describe.each(["files", "reftable"])("with refs in %s", (format) => {
  /** `main` and `other` have changed the same line. */
  function diverged(agent) {
    const mission = { criteria: [{ id: "a", check: "test -f a" }], agent, budget: { sprints: 1 } };
    const repo = project({ git: false, approve: false, files: { f: "0\n" }, mission });
    symlinkSync(join(process.env.NEW_GIT, "bin/git"), join(repo.bin, "git"));
    const made = repo.sh(`set -e; git init -q --ref-format=${format}; mission approve; git add -A; git commit -qm Start
      git switch -qc other; for n in 1 2; do echo $n > f; git commit -qam $n; done
      git switch -q main; echo mine > f; git commit -qam Mine`);
    expect([made.status, repo.has(".git/reftable")]).toEqual([0, format === "reftable"]);
    return repo;
  }

  it.each(OPERATIONS)("a person's %s is seen, and left alone: %s", (name, command) => {
    const repo = diverged("touch a");
    // With its conflict settled as it was, only git's own state tells of it.
    repo.sh(`${command}; git checkout HEAD -- f`);
    const before = repo.git("status");
    expect(repo.json("finish", "--unmet").problems).toMatchObject([
      { code: "checkout-busy", message: expect.stringContaining(`git ${name}\` is`) },
    ]);
    expect(repo.git("status")).toBe(before);
  });

  it("an agent's unfinished operation stays in its checkout, and its work lands", () => {
    const repo = diverged("git bisect start; touch a; git status > $OUT/status");
    expect(repo.json("run").step.action).toBe("DONE");
    expect(repo.read("../out/status")).toMatch(/bisecting/i);
    expect(repo.git("status")).toBe("On branch main\nnothing to commit, working tree clean");
    expect([repo.git("show", "HEAD:f"), repo.git("ls-files", "a")]).toEqual(["mine", "a"]);
  });
});
