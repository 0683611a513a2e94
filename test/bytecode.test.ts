import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { CLI, project } from "./support/project.ts";

/** A copy of the CLI that has never run, committed inside a project as an unignored install would be. */
function installed() {
  const made = project();
  const folder = join(made.root, "tools");
  cpSync(dirname(CLI), folder, { recursive: true, filter: (path) => !path.endsWith("bytecode") });
  made.commit();
  const cache = join(folder, "bytecode", `${process.version}-${process.arch}-0`);
  const help = () => made.exec(process.execPath, [join(folder, "mission.cjs"), "tick", "--help"]);
  return { ...made, folder, cache, help, first: help() };
}

it("keeps bytecode at the first run, out of git's sight, and leaves it alone at the next", () => {
  const { cache, help, first, git } = installed();
  const stamps = () => readdirSync(cache).map((name) => `${name} ${statSync(join(cache, name)).mtimeMs}`);
  const kept = stamps();
  expect(kept.join()).toContain("main.cjs");
  expect(help()).toEqual(first);
  expect(stamps()).toEqual(kept);
  expect(git("status", "--porcelain")).toBe("");
});

it("runs the code as it is now, after an edit of the same length", () => {
  const { folder, help } = installed();
  const main = join(folder, "main.cjs");
  writeFileSync(main, readFileSync(main, "utf8").replace("show help", "SHOW HELP"));
  expect(help().stdout).toContain("SHOW HELP");
});

it("gives the same answer with bytecode that is cut short, and mends it", () => {
  const { cache, help, first } = installed();
  const path = join(cache, "main.cjs");
  const cut = statSync(path).size - 1000;
  truncateSync(path, cut);
  expect(help()).toEqual(first);
  expect(statSync(path).size).toBeGreaterThan(cut);
});
