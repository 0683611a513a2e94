// Compares the built package's types with the reports in api/. With --update it rewrites them.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const drafts = mkdtempSync(join(tmpdir(), "mission-api-"));
const quiet = { default: { logLevel: "none" } };
const failures = [];
mkdirSync("api", { recursive: true });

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
        reportFolder: resolve("api"),
        reportTempFolder: drafts,
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: quiet, tsdocMessageReporting: quiet },
    },
  });
  const localBuild = process.argv.includes("--update");
  const { apiReportChanged } = Extractor.invoke(config, {
    localBuild,
    messageCallback: (message) => (message.handled = true),
  });
  if (apiReportChanged && !localBuild)
    failures.push(
      `${subpath} differs from api/${name}.api.md. If that is meant, run \`npm run test:package -- --update\`.`,
    );
  const report = readFileSync(join(drafts, `${name}.api.md`), "utf8");
  for (const [, line] of report.matchAll(/^\/\/ @public \(undocumented\)\n(export .*)/gm))
    failures.push(`${subpath} has no doc comment on: ${line}`);
}

rmSync(drafts, { recursive: true });
console.log(failures.join("\n") || "The public API is as recorded, and every export has a doc comment.");
process.exitCode = failures.length > 0 ? 1 : 0;
