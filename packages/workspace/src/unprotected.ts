import { join, posix } from "node:path";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { listed } from "@mission-ledger/core/words";
import { readText } from "@mission-ledger/system/files";
import { pinOfFile } from "./pin-hash.ts";
import type { Pinning } from "./pins.ts";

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
  return [...new Set(named)].filter(
    (path) => !path.includes("node_modules/") && pinOfFile(join(root, path)) !== undefined,
  );
}

/** An agent that can edit a check's script or configuration can make the check pass. */
export function protectionWarnings(
  root: string,
  { criteria }: ApprovedMission,
  { pins, unmatched }: Pinning & { unmatched: string[] },
): string[] {
  const exposed = criteria.flatMap(({ id, check, measure }) => {
    const files = filesBehind(root, check ?? measure ?? "").filter((path) => !Object.hasOwn(pins, path));
    return files.length > 0
      ? [`${id} rests on files that are not protected, so an agent could pass it by editing them: ${listed(files)}.`]
      : [];
  });
  return [...exposed, ...unmatched.map((pattern) => `No file matches the protected path ${pattern}.`)];
}

function withPackageScripts(root: string, command: string): string[] {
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
