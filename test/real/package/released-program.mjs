// Compiles and runs released-program.ts with the first release, to show that it was written for it, and then with
// today's build. Last, it spoils today's types in each way that would break a program, and expects the compiler to object.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { firstRelease } from "../../support/first-release.ts";

const TSC = [resolve("node_modules/typescript/bin/tsc"), "program.ts", "--module", "nodenext", "--target", "es2022"];
const STRICT = [
  "--strict",
  "--exactOptionalPropertyTypes",
  "--noUncheckedIndexedAccess",
  "--skipLibCheck",
  "--types",
  "node",
];
const SPOILS = [
  ["a new action", 'action: "DONE"', 'action: "DONE" | "PAUSE"'],
  ["a new required field", "interface Store {", "interface Store { close(): void;"],
  ["a required field made optional", "expectedHeads: string[]", "expectedHeads?: string[]"],
];

function tryWith(release, spoils = []) {
  const work = mkdtempSync(join(tmpdir(), "mission-program-"));
  const node = (...args) => spawnSync(process.execPath, args, { cwd: work, encoding: "utf8" });
  try {
    mkdirSync(join(work, "node_modules"));
    const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
    for (const name of new Set(
      [...Object.keys(dependencies), "pg", "@types", "@temporalio"].map((path) => path.split("/")[0]),
    ))
      symlinkSync(resolve("node_modules", name), join(work, "node_modules", name));
    for (const [name, from] of [
      ["first-release", firstRelease()],
      ["mission-ledger", release],
    ]) {
      const folder = join(work, "node_modules", name);
      cpSync(join(from, "dist/lib"), join(folder, "dist/lib"), { recursive: true });
      // The compiler takes two packages of one name and version for the same.
      writeFileSync(
        join(folder, "package.json"),
        JSON.stringify({ ...JSON.parse(readFileSync(join(from, "package.json"))), name }),
      );
    }
    for (const path of globSync("node_modules/mission-ledger/dist/lib/*.d.ts", { cwd: work, absolute: true }))
      for (const [, right, wrong] of spoils) writeFileSync(path, readFileSync(path, "utf8").replace(right, wrong));
    writeFileSync(join(work, "package.json"), '{ "type": "module" }');
    cpSync(new URL("released-program.ts", import.meta.url), join(work, "program.ts"));
    const compiled = node(...TSC, ...STRICT);
    const ran = spoils.length === 0 ? node("program.js") : compiled;
    return compiled.status === 0 && ran.status === 0 ? "" : `${compiled.stdout}${ran.stderr}It failed.`;
  } finally {
    rmSync(work, { recursive: true });
  }
}

function report(holds, claim, output = "") {
  console.log(`${output}${output && "\n"}${holds ? "ok" : "NOT OK"}: ${claim}`);
  if (!holds) process.exit(1);
}

for (const [name, release] of [
  ["today's build", "."],
  ["the first release", firstRelease()],
]) {
  const failure = tryWith(release);
  report(!failure, `the first release's program compiles and runs with ${name}`, failure);
}
for (const spoil of SPOILS) report(tryWith(".", [spoil]).includes("error TS"), `${spoil[0]} would be caught`);
