import { join, posix } from "node:path";
import { pinOfFile } from "@mission-ledger/git/pin-hash";
import { isToolFile } from "@mission-ledger/system/tool-files";
import { filesOnDisk, type Script, scriptsBehind, scriptsIn } from "./shell/called.ts";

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
  [/\bpytest\b/, ["pytest.ini", "pyproject.toml", "setup.cfg", "conftest.py"]],
  [/\btox\b/, ["tox.ini"]],
  [/\bruff\b/, ["ruff.toml", ".ruff.toml", "pyproject.toml"]],
  [/\bmypy\b/, ["mypy.ini", ".mypy.ini", "pyproject.toml"]],
  [/\bcargo\b/, ["Cargo.toml"]],
  [/\bgo (test|vet|build)\b/, ["go.mod"]],
  [/\bmake\b/, ["Makefile", "makefile", "GNUmakefile"]],
];
/** A file that is run, as against one that is checked: the command itself, or an interpreter's first argument. */
const SCRIPT =
  /(?:\b(?:node|tsx|bun|deno|python3?|bash|sh|zsh|ruby|perl)(?:\s+-\S+)*\s|^|[|;&(])\s*["']?(?=([\w@.][\w@./-]*))/g;

/** The files, of those that exist, that a command runs or is configured by. */
export function filesBehind(root: string, command: string): string[] {
  const named = shortScripts(root, command).flatMap(({ text, folder, file }) => [
    ...(file === undefined ? [] : [file]),
    ...CONFIGURATION.flatMap(([tool, files]) => (tool.test(text) ? files : [])).map((name) => posix.join(folder, name)),
    ...Array.from(text.matchAll(SCRIPT), ([, path = ""]) => posix.join(folder, path)),
  ]);
  return [...new Set(named)].filter((path) => !isToolFile(path) && pinOfFile(join(root, path)) !== undefined);
}

/** A command, with the text of the scripts and the settings that it rests on. */
export function textBehind(root: string, command: string): string {
  const scripts = filesBehind(root, command)
    .filter((path) => posix.basename(path) !== "package.json")
    .flatMap((path) => filesOnDisk(root).read(path) ?? []);
  return [...withPackageScripts(root, command), ...scripts].join("\n");
}

export function packageScripts(root: string): Map<string, string> {
  return scriptsIn(filesOnDisk(root).read("package.json"));
}

/** A command, and the package scripts and make recipes that it reaches. */
export function withPackageScripts(root: string, command: string): string[] {
  return shortScripts(root, command).map(({ text }) => text);
}

/** A script that is a file of its own may name any number of others, which are what it checks. */
function shortScripts(root: string, command: string): Script[] {
  return scriptsBehind(filesOnDisk(root), command).filter(({ file, name }) => file === undefined || file !== name);
}
