import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const FILES = {
  ".gitignore": "build/\n*.tmp\n",
  "src/a.js": "one",
  "build/out.js": "",
  "only-ignored/a.tmp": "",
  "hidden/.gitignore": "*\n",
  "hidden/a.js": "",
  "personal.txt": "",
};

/** Each is a change to the listed files, and the command that takes it back. */
const CHANGES = [
  ["cp -p src/a.js $OUT/a; printf two > src/a.js; touch -r $OUT/a src/a.js", "printf one > src/a.js"],
  ["chmod +x src/a.js", "chmod -x src/a.js"],
  ["mv src/a.js $OUT", "mv $OUT/a.js src"],
  ["touch empty/deep/new.js", "rm empty/deep/new.js"],
  ["touch only-ignored/new.js", "rm only-ignored/new.js"],
  [": > hidden/.gitignore", "echo '*' > hidden/.gitignore"],
  ["git add -f build/out.js", "git rm -q --cached build/out.js"],
  [": > ~/ignore", "echo personal.txt > ~/ignore"],
];

it("asks git nothing at DONE while no file has been touched, and still sees every kind of change", async () => {
  const night = project({ mission: { criteria: [{ id: "ok", check: "true" }] }, files: FILES });
  night.sh("mkdir -p empty/deep; git rm -q --cached personal.txt; echo personal.txt > ~/ignore");
  night.git("config", "--global", "core.excludesFile", "~/ignore");
  night.mission("assess");
  night.mission("evaluate");
  const tickWithoutGit = () => night.exec(`${night.bin}/mission`, ["tick", "--peek"], { env: { PATH: night.bin } });
  for (const [change, undo] of CHANGES) {
    await sleep(150);
    expect(night.json("tick", "--peek").action, `before ${change}`).toBe("DONE");
    expect(tickWithoutGit().status, `before ${change}`).toBe(3);
    night.sh(change);
    expect(night.json("tick", "--peek").action, change).toBe("ASSESS");
    night.sh(undo);
  }
});
