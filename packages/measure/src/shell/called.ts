// What a command hands its work to: a package's script, a make target, a shell script or `sh -c`.

import { join, posix } from "node:path";
import { readText } from "@mission-ledger/system/files";
import { globSync } from "tinyglobby";
import { recipesOf } from "./make.ts";
import { commandsIn, parseShell } from "./parse.ts";

/** A project's files, on disk or in a commit. Paths are from the mission's folder. */
export interface ProjectFiles {
  read(path: string): string | undefined;
  /** Every package.json. */
  manifests(): string[];
}

/** Text that one shell runs. */
export interface Script {
  text: string;
  /** Where it starts. */
  folder: string;
  /** The file that holds it, and its name for a person. A criterion's own command has neither. */
  file?: string | undefined;
  name?: string | undefined;
  /** What the shell is started with, such as `-e`. */
  options?: string | undefined;
  /** Make goes on if it fails. */
  isIgnored?: boolean | undefined;
}

const MAX_SCRIPT_BYTES = 1024 * 1024;
const WRAPPER =
  /^(?:\w+=.*|env|cross-env|time|exec|command|nice|timeout|\d+[smh]?|npx|bunx|--no-install|--yes|--|xvfb-run)$/s;
const SHELL = /^(?:ba|z|da|k)?sh$/;
/** In the order that make looks for them. */
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const FOLDER_OPTION = /^(?:--prefix|--cwd|--dir|--directory|-C)$/;
const MEMBER_OPTION = /^(?:--workspace|--filter|-w|-F|workspace)$/;
const IN_MEMBERS = /^(?:--workspaces?|-ws?|--recursive|-r|--filter|-F|workspaces?)(?:=|$)/;

export function filesOnDisk(root: string): ProjectFiles {
  return {
    read(path: string): string | undefined {
      const read = readText(join(root, path), MAX_SCRIPT_BYTES);
      return read && "text" in read ? read.text : undefined;
    },
    manifests: () => globSync("**/package.json", { cwd: root, ignore: ["**/node_modules/**"], deep: 4 }),
  };
}

/** A command's words from its program on, without what only starts that. */
export function programOf(words: string[]): string[] {
  const start = words.findIndex((word) => !WRAPPER.test(word));
  const [first = "", second, ...rest] = start < 0 ? [] : words.slice(start);
  if (/^(?:uv|poetry|pdm|pipenv) run$|^(?:npm|pnpm|yarn|bundle) exec$/.test(`${first} ${second}`))
    return programOf(rest);
  return start < 0 ? [] : [first.replace(/^(?:\/usr)?\/bin\//, ""), ...words.slice(start + 1)];
}

/** The folder that a shell is in after a command. */
export function folderAfter(words: string[], folder: string): string {
  const [program, path] = words;
  return program === "cd" && path !== undefined && !/[$`~]/.test(path) ? posix.join(folder, path) : folder;
}

/** The scripts that a command runs in turn, until one fails. Empty if it is a program of its own. */
export function scriptsCalledBy(words: string[], folder: string, files: ProjectFiles): Script[] {
  const [program = "", ...args] = programOf(words);
  const within = posix.join(folder, args.find((_, index) => FOLDER_OPTION.test(args[index - 1] ?? "")) ?? ".");
  const operands = args.filter(
    (arg, index) =>
      !/^-|^\w+=/.test(arg) && ![FOLDER_OPTION, MEMBER_OPTION, /^-f$/].some((one) => one.test(args[index - 1] ?? "")),
  );
  const inMembers = (name: string): Script[] =>
    files
      .manifests()
      .flatMap((path) => (path === "package.json" ? [] : packageScript(files, posix.dirname(path), name)));
  if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) {
    const name = operands.find((one) => !/^(?:run|run-script|workspaces?|foreach)$/.test(one)) ?? "";
    if (program === "bun" && args[0] === "test") return [];
    if (args.some((arg) => IN_MEMBERS.test(arg))) return inMembers(name);
    return packageScript(files, within, name === "t" ? "test" : name);
  }
  if (/^(?:turbo|lerna|nx)$/.test(program)) return operands.flatMap(inMembers);
  if (/^(?:npm-run-all2?|run-[sp]|concurrently)$/.test(program))
    return operands.flatMap((one) =>
      one.includes(" ")
        ? [{ text: one, folder }]
        : matchingScripts(files, folder, one.replace(/^\w*(?:npm|yarn):/, "")),
    );
  if (/^(?:g?make|just)$/.test(program)) {
    const named = args.find((_, index) => args[index - 1] === "-f");
    const names = named ? [named] : program === "just" ? ["justfile", "Justfile", ".justfile"] : MAKEFILES;
    const file = names.map((name) => posix.join(within, name)).find((path) => files.read(path) !== undefined);
    const ignoresAll = args.some((arg) => /^(?:-[ks]*i[ks]*|--ignore-errors)$/.test(arg));
    const recipes = file === undefined ? [] : recipesOf(files.read(file) ?? "", operands);
    return recipes.map(({ target, isIgnored, ...recipe }) => ({
      ...recipe,
      folder: within,
      file,
      name: `the ${target} target in ${file}`,
      isIgnored: isIgnored || ignoresAll,
    }));
  }
  if (!SHELL.test(program)) return program.includes("/") ? shellScript(files, folder, program, undefined) : [];
  const at = args.findIndex((arg, index) => !arg.startsWith("-") && !/^-\w*o$/.test(args[index - 1] ?? ""));
  const [options, operand = ""] = [args.slice(0, at).join(" "), args[at]];
  return /(?:^| )-\w*c/.test(options)
    ? [{ text: operand, folder, options }]
    : shellScript(files, folder, operand, options);
}

/** A command, and every script that it reaches. */
export function scriptsBehind(files: ProjectFiles, command: string): Script[] {
  const scripts = new Map<string, Script>([["", { text: command, folder: "." }]]);
  // A Map's iterator also visits what is added on the way. Its size is capped, since `cd a && npm test` can call itself.
  for (const script of scripts.values()) {
    let { folder } = script;
    for (const { words } of scripts.size < 1000 ? commandsIn(parseShell(script.text)) : []) {
      for (const called of scriptsCalledBy(words, folder, files))
        scripts.set(`${called.folder}\0${called.text}`, called);
      folder = folderAfter(words, folder);
    }
  }
  return [...scripts.values()];
}

export function scriptsIn(manifest: string | undefined): Map<string, string> {
  try {
    const { scripts } = JSON.parse(manifest?.trim() ?? "{}") as { scripts?: object };
    return new Map(Object.entries(scripts ?? {}).map(([name, script]) => [name, String(script)]));
  } catch {
    // The check that uses it will say what is wrong with it.
    return new Map();
  }
}

function packageScript(files: ProjectFiles, folder: string, name: string): Script[] {
  const file = posix.join(folder, "package.json");
  const scripts = scriptsIn(files.read(file));
  return (scripts.has(name) ? [`pre${name}`, name, `post${name}`] : []).flatMap((one) => {
    const text = scripts.get(one);
    return text === undefined ? [] : [{ text, folder, file, name: `the ${one} script in ${file}` }];
  });
}

function matchingScripts(files: ProjectFiles, folder: string, pattern: string): Script[] {
  const [start = ""] = pattern.split("*");
  return [...scriptsIn(files.read(posix.join(folder, "package.json"))).keys()]
    .filter((name) => (pattern.includes("*") ? name.startsWith(start) : name === pattern))
    .flatMap((name) => packageScript(files, folder, name));
}

/** With no options, it was started by its path, and its first line says what runs it. */
function shellScript(files: ProjectFiles, folder: string, path: string, options: string | undefined): Script[] {
  const file = posix.join(folder, path);
  const text = posix.isAbsolute(path) ? undefined : files.read(file);
  if (text === undefined) return [];
  if (options !== undefined) return [{ text, folder, file, name: file, options }];
  const [line, given] = /^#!.*\b(?:ba|z|da|k)?sh\b(.*)/.exec(text) ?? [];
  const isShell = line !== undefined || (!text.startsWith("#!") && file.endsWith(".sh"));
  return isShell ? [{ text, folder, file, name: file, options: given }] : [];
}
