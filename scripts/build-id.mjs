import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";

/** A hash of all that a build is made from. */
export function buildId() {
  const inputs = ["packages/*/src/**", "scripts/*.mjs", "package.json", "package-lock.json", "tsdown.config.mjs"];
  const hash = createHash("sha256");
  for (const path of globSync(inputs).sort()) hash.update(path).update(readFileSync(path));
  return hash.digest("hex").slice(0, 16);
}
