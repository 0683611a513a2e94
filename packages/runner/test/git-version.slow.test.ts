import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const mission = { criteria: [{ id: "made", check: "test -f made" }], agent: "touch made" };

it.each([
  ["2.9.5", 2],
  ["2.24.3 (Apple Git-128)", 2],
  ["2.30.0", 0],
  ["2.100.1.windows.1", 0],
  ["3.0.0", 0],
])("with git %s, a run exits %i", (version, status) => {
  const repo = project({ mission });
  const git = `#!/bin/sh\n[ "$1" = --version ] && exec echo "git version ${version}"\nexec /usr/bin/git "$@"\n`;
  writeFileSync(join(repo.bin, "git"), git, { mode: 0o755 });
  const run = repo.mission("run");
  expect([run.status, repo.has("made")]).toEqual([status, status === 0]);
  expect(run.stderr.includes("needs git 2.30 or later")).toBe(status !== 0);
});
