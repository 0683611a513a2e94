import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

function withNewGit(options) {
  const repo = project(options);
  symlinkSync(join(process.env.NEW_GIT, "bin/git"), join(repo.bin, "git"));
  return repo;
}

it.each(["--local", "--global"])("hooks in the %s config check each sprint's commit, and no other runs", (scope) => {
  const agent = "if [ -f a ]; then echo clean > a; else echo LEAK > a; fi";
  const repo = withNewGit({ mission: { criteria: [{ id: "a", check: "test -f a" }], agent } });
  repo.git("config", scope, "hook.scan.event", "pre-commit");
  repo.git("config", scope, "hook.scan.command", "! git diff --cached | grep LEAK #");
  for (const event of ["post-merge", "post-checkout", "reference-transaction", "post-index-change", "post-commit"])
    repo.git("config", scope, "--add", "hook.spy.event", event);
  repo.git("config", scope, "hook.spy.command", "pwd >> $OUT/ran-in #");

  expect(repo.json("run").step.action).toBe("DONE");
  const closes = repo.events("sprint.closed").map(({ data }) => [data.landed, data.findings?.[0].kind]);
  expect(closes).toEqual([
    [false, "commit-refused"],
    [true, undefined],
  ]);
  const places = new Set(repo.read("../out/ran-in").trim().split("\n"));
  expect([...places]).toEqual([expect.stringContaining("/work-1/")]);
});

it("takes no setting about the file system from the person's repository", () => {
  const repo = withNewGit({
    files: { "Button.js": "button\n" },
    mission: {
      criteria: [{ id: "a", check: "test -f button.js && test -L link" }],
      agent: "git mv Button.js button.js; ln -s button.js link",
      budget: { sprints: 1 },
    },
  });
  repo.sh("git config core.ignorecase true; git config core.symlinks false");
  expect(repo.json("run").step.action).toBe("DONE");
  expect(repo.git("ls-files", "*.js")).toBe("button.js");
  expect(repo.read("button.js")).toBe("button\n");
});
