import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

// Installs and builds unless that has been done for these very sources, so that every command works on a fresh clone.
// Any other build empties the stamp's folder.
const STAMP = "dist/cli/built-from";

// `npm install --global git+…` passes --global on to its temporary clone, which is then left without the build tools.
if (!existsSync("node_modules/tsdown")) {
  const install = "npm ci --global=false --include=dev --ignore-scripts --install-links=false --no-audit --no-fund";
  execSync(install, { stdio: "inherit" });
}
const id = (await import("./build-id.mjs")).buildId();
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== id) {
  execSync("npm run --silent build", { stdio: "inherit" });
  writeFileSync(STAMP, id);
}
