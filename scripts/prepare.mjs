import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// `npm install --global git+…` passes --global on to its temporary clone, which is then left without the build tools.
if (!existsSync("node_modules/tsdown")) {
  execSync("npm ci --global=false --include=dev --ignore-scripts --install-links=false", { stdio: "inherit" });
}
execSync("npm run --silent build", { stdio: "inherit" });
