// Compares the built package's types with the reports in api/. With --update it rewrites them.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const drafts = mkdtempSync(join(tmpdir(), "mission-api-"));
const quiet = { default: { logLevel: "none" } };
const failures = [];

/** The compiler lists inferred alternatives in the order that it met them, which differs from build to build. */
const inFixedOrder = (report) =>
  report
    .replace(/(?<=ZodMiniEnum<\{\n)[^}]*(?=\n *\}>)/g, (members) => members.split("\n").sort().join("\n"))
    .replace(/"[^"\n]*"( \| "[^"\n]*")+/g, (union) => union.split(" | ").sort().join(" | "));

for (const [subpath, { types }] of Object.entries(manifest.exports)) {
  if (!types) continue;
  const name = subpath === "." ? "index" : subpath.slice(2).replaceAll("/", "-");
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: resolve("package.json"),
    configObject: {
      projectFolder: resolve("."),
      mainEntryPointFilePath: resolve(types),
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          compilerOptions: { module: "nodenext", strict: true, skipLibCheck: true },
          files: [resolve(types)],
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: drafts,
        reportTempFolder: drafts,
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: quiet, tsdocMessageReporting: quiet },
    },
  });
  Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) });
  const report = inFixedOrder(readFileSync(join(drafts, `${name}.api.md`), "utf8"));
  const recorded = `api/${name}.api.md`;
  if (process.argv.includes("--update")) writeFileSync(recorded, report);
  else if (!existsSync(recorded) || readFileSync(recorded, "utf8") !== report)
    failures.push(`${subpath} differs from ${recorded}. If that is meant, run \`npm run test:package -- --update\`.`);
  for (const [, line] of report.matchAll(/^\/\/ @public \(undocumented\)\n(export .*)/gm))
    failures.push(`${subpath} has no doc comment on: ${line}`);
}

rmSync(drafts, { recursive: true });
console.log(failures.join("\n") || "The public API is as recorded, and every export has a doc comment.");
process.exitCode = failures.length > 0 ? 1 : 0;
