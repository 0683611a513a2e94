import { join, posix } from "node:path";
import { pinOfFile } from "@mission-ledger/git/pin-hash";
import { readText } from "@mission-ledger/system/files";
import { isToolFile } from "@mission-ledger/system/tool-files";

// Which files a command rests on.

const SCRIPT_EXTENSIONS = ["js", "mjs", "cjs", "ts", "mts", "cts"];
const configs = (name: string): string[] => SCRIPT_EXTENSIONS.map((extension) => `${name}.config.${extension}`);

/** The files that decide what a tool checks, by the words that start it. */
const CONFIGURATION: [tool: RegExp, files: string[]][] = [
  [/\b(npm|pnpm|yarn|bun)\b/, ["package.json"]],
  [/\btsc\b/, ["tsconfig.json"]],
  [/\bvitest\b/, [...configs("vitest"), ...configs("vite")]],
  [/\bjest\b/, [...configs("jest"), "jest.config.json"]],
  [/\bmocha\b/, [".mocharc.json", ".mocharc.js", ".mocharc.cjs", ".mocharc.yml"]],
  [
    /\beslint\b/,
    [...configs("eslint"), ".eslintrc", ".eslintrc.json", ".eslintrc.js", ".eslintrc.cjs", ".eslintignore"],
  ],
  [/\bprettier\b/, [...configs("prettier"), ".prettierrc", ".prettierrc.json", ".prettierignore"]],
  [/\bbiome\b/, ["biome.json", "biome.jsonc"]],
  [/\bpytest\b/, ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py"]],
  [/\bruff\b/, ["ruff.toml", ".ruff.toml", "pyproject.toml"]],
  [/\bmypy\b/, ["mypy.ini", ".mypy.ini", "pyproject.toml"]],
  [/\bcargo\b/, ["Cargo.toml"]],
  [/\bgo (test|vet|build)\b/, ["go.mod"]],
  [/\bmake\b/, ["Makefile", "makefile", "GNUmakefile"]],
];
/** A file that is run, as against one that is checked: the command itself, or an interpreter's first argument. */
const SCRIPT =
  /(?:\b(?:node|tsx|bun|deno|python3?|bash|sh|zsh|ruby|perl)(?:\s+-\S+)*\s|^|[|;&(])\s*["']?(?=([\w@.][\w@./-]*))/g;
const PACKAGE_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?:\s+(?:run|run-script|-\S+))*\s+([\w:.-]+)/g;
const MAX_MANIFEST_BYTES = 1024 * 1024;

/** The files, of those that exist, that a command runs or is configured by. */
export function filesBehind(root: string, command: string): string[] {
  const commands = withPackageScripts(root, command);
  const named = commands.flatMap((text) => [
    ...CONFIGURATION.flatMap(([tool, files]) => (tool.test(text) ? files : [])),
    ...Array.from(text.matchAll(SCRIPT), ([, path = ""]) => posix.normalize(path)),
  ]);
  return [...new Set(named)].filter((path) => !isToolFile(path) && pinOfFile(join(root, path)) !== undefined);
}

/** A command, with the text of the scripts and the settings that it rests on. */
export function textBehind(root: string, command: string): string {
  const scripts = filesBehind(root, command)
    .filter((path) => path !== "package.json")
    .map((path) => readText(join(root, path), MAX_MANIFEST_BYTES))
    .flatMap((read) => (read && "text" in read ? read.text : []));
  return [...withPackageScripts(root, command), ...scripts].join("\n");
}

export function withPackageScripts(root: string, command: string): string[] {
  const scripts = packageScripts(root);
  const commands = new Set([command]);
  // A Set's iterator also visits what is added on the way, so scripts that call scripts are followed.
  for (const text of commands) {
    for (const [, name = ""] of text.matchAll(PACKAGE_SCRIPT)) commands.add(scripts.get(name) ?? command);
  }
  return [...commands];
}

export function packageScripts(root: string): Map<string, string> {
  const read = readText(join(root, "package.json"), MAX_MANIFEST_BYTES);
  try {
    const { scripts } = JSON.parse(read && "text" in read ? read.text : "{}") as { scripts?: object };
    return new Map(Object.entries(scripts ?? {}).map(([name, script]) => [name, String(script)]));
  } catch {
    // The check that uses it will say what is wrong with it.
    return new Map();
  }
}
