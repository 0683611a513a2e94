import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** Each earlier release: its commit, and its folder under test/golden. */
export const RELEASES = {
  "0.1": { commit: "2b38c71", goldens: "format-1" },
  "0.2": { commit: "d6cc8d3", goldens: "format-2" },
};
export type Release = keyof typeof RELEASES;
export const EARLIER = Object.keys(RELEASES) as Release[];

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The folder of a release's package. The first call builds it from its commit, with its own lock file. */
export function releaseFolder(release: Release) {
  const { commit } = RELEASES[release];
  const built = join(ROOT, "node_modules/.cache", `mission-ledger-${commit}`);
  if (existsSync(built)) return built;
  // Built elsewhere, since a bundler takes whatever is under node_modules for a dependency.
  const source = mkdtempSync(join(tmpdir(), "mission-release-"));
  mkdirSync(dirname(built), { recursive: true });
  const draft = mkdtempSync(`${built}-`);
  const options = { cwd: source, env: { ...process.env, MISSION_BUILD: "full" }, stdio: "pipe" };
  const npm = (...args) => execFileSync("npm", [...args, "--no-audit", "--no-fund"], options);
  try {
    execFileSync("git", ["-C", ROOT, "archive", "--output", join(source, "source.tar"), commit], options);
    execFileSync("tar", ["-xf", "source.tar"], options);
    npm("ci", "--include=dev");
    npm("prune", "--omit=dev", "--ignore-scripts");
    for (const name of ["package.json", "dist", "node_modules"])
      cpSync(join(source, name), join(draft, name), { recursive: true, verbatimSymlinks: true });
    // Another test file may have got there first.
    if (!existsSync(built)) renameSync(draft, built);
    return built;
  } finally {
    for (const folder of [source, draft]) rmSync(folder, { recursive: true, force: true });
  }
}

/** A release's `mission`, to run with node. */
export const releaseCli = (release: Release) => join(releaseFolder(release), "dist/cli/mission.cjs");

/** One of a release's entry points: "index", "core", "tick", "postgres" and so on. */
export const importRelease = (release: Release, entry = "index") =>
  import(pathToFileURL(join(releaseFolder(release), `dist/lib/${entry}.js`)).href);
