import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const COMMIT = "2b38c71";
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const CACHE = join(ROOT, "node_modules/.cache", `mission-ledger-${COMMIT}`);

/** The folder of the first release's package. The first call builds it from its commit, with its own lock file. */
export function firstRelease() {
  if (existsSync(CACHE)) return CACHE;
  // Built elsewhere, since a bundler takes whatever is under node_modules for a dependency.
  const source = mkdtempSync(join(tmpdir(), "mission-release-"));
  mkdirSync(dirname(CACHE), { recursive: true });
  const draft = mkdtempSync(`${CACHE}-`);
  const options = { cwd: source, env: { ...process.env, MISSION_BUILD: "full" }, stdio: "pipe" };
  const npm = (...args) => execFileSync("npm", [...args, "--no-audit", "--no-fund"], options);
  try {
    execFileSync("git", ["-C", ROOT, "archive", "--output", join(source, "source.tar"), COMMIT], options);
    execFileSync("tar", ["-xf", "source.tar"], options);
    npm("ci", "--include=dev");
    npm("prune", "--omit=dev", "--ignore-scripts");
    for (const name of ["package.json", "dist", "node_modules"])
      cpSync(join(source, name), join(draft, name), { recursive: true, verbatimSymlinks: true });
    // Another test file may have got there first.
    if (!existsSync(CACHE)) renameSync(draft, CACHE);
    return CACHE;
  } finally {
    for (const folder of [source, draft]) rmSync(folder, { recursive: true, force: true });
  }
}

/** The first release's `mission`, to run with node. */
export const firstReleaseCli = () => join(firstRelease(), "dist/cli/mission.cjs");

/** The URL of one of the first release's entry points, to `import()`: "index", "core", "tick", "postgres" and so on. */
export const firstReleaseLibrary = (entry = "index") =>
  pathToFileURL(join(firstRelease(), `dist/lib/${entry}.js`)).href;
