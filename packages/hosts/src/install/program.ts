import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import which from "which";
import { MARK } from "./skill.ts";

/** How a host, and its agent, will start this CLI. */
export interface Program {
  cli: string;
  words: string[];
  /** The same, for a shell. */
  shell: string;
}

/** By name if it is on the PATH for good, which outlasts an upgrade of Node. `npx` puts it there for one command only. */
export function programAt(path: string): Program {
  const cli = realpathSync(path);
  const found = which.sync("mission", { all: true, nothrow: true }) ?? [];
  const words = found.some((bin) => !/node_modules[/\\]\.bin/.test(bin)) ? ["mission"] : [process.execPath, cli];
  return { cli, words, shell: words.map(shellWord).join(" ") };
}

function shellWord(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The file in a host's folder of extensions. On a machine without this CLI, such as a teammate's, it does nothing. */
export function extensionLoader(host: string, { cli }: Program): string {
  const extension = pathToFileURL(join(dirname(cli), "..", "lib", "extension.js")).href;
  return `// ${MARK}, which replaces any edits.
import { existsSync } from "node:fs";

const node = ${JSON.stringify(process.execPath)};
const cli = ${JSON.stringify(cli)};

export default async function mission(api) {
  if (!existsSync(cli)) return;
  const { connect } = await import(${JSON.stringify(extension)});
  connect(api, { host: ${JSON.stringify(host)}, node, cli });
}
`;
}
