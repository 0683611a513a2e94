import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^[^\0].*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;
const IN_README = /(?<=\n## License\s+)Copyright.+/s;

/** A bundler plugin that writes, beside a bundle, the licence of each package that has code in it. */
export function thirdPartyNotices() {
  return {
    name: "third-party-notices",
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
      const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id) ?? []));
      if (folders.size === 0) return;
      const notices = [...new Set([...folders].map(noticeOf))].sort();
      const source = ["The files in this folder include code from these packages.", ...notices];
      this.emitFile({
        type: "asset",
        fileName: "THIRD-PARTY-NOTICES.txt",
        source: `${source.join(`\n\n${"=".repeat(80)}\n\n`)}\n`,
      });
    },
  };
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = legalTexts(folder);
  // A few keep theirs as the last section of the README.
  if (texts.length === 0) texts.push(...(IN_README.exec(readFileSync(join(folder, "README.md"), "utf8")) ?? []));
  if (texts.length === 0) throw new Error(`${name} is bundled, and has no licence file to ship with it.`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** A package may keep the licences of its own sources in a folder, as ECharts does for d3. */
function legalTexts(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => LEGAL_FILE.test(name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? legalTexts(path) : readFileSync(path, "utf8").trim();
    });
}
