import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// So that `npm run demo` and `npm test` work on a fresh clone. Installing builds too.
execSync(existsSync("node_modules/tsdown") ? "npm run --silent build" : "npm ci --include=dev --no-audit --no-fund", {
  stdio: "inherit",
});
