// What an agent may do with nobody there to ask. pi loads this too, so it imports nothing but Node's own modules.
import { readlinkSync } from "node:fs";
import { isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import type { Checks, Task } from "@mission-ledger/engine/agent";

/** Plain JSON, so that it can be handed to another process. */
export interface Limits {
  role: Task["role"];
  /** Where commands run, and relative paths start. */
  root: string;
  /** The folder that may be changed. */
  top: string;
  /** Allowed as they are written. */
  commands: string[];
  /** Allowed too, and a last ` *` stands for any further words. `*` alone allows any command. */
  allow?: string[];
  /** Whether commands that only read or move files need no listing. */
  fileCommands: boolean;
}

/** Saves the turns that a model would spend finding out what it may run. */
export function whatMayRun(allow: string[] = []): string {
  if (allow.includes("*")) return "Nobody can approve anything in this session, and you may run any command.";
  const more = allow.length > 0 ? `, and so are these: ${allow.map((command) => `\`${command}\``).join(", ")}` : "";
  return `Nobody can approve a command in this session. The checks named in your brief are allowed, exactly as they are written there${more}. If one that joins several commands is refused, run them one at a time. Other commands that do more than read or move files may be refused.`;
}

/** Everything up to the next `&&`, `||`, `|`, `;` or line end that is outside quotes. */
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|[^'"\\|;&\n])+/gs;
/** A word that the shell expands to nothing but file names. */
const WORD = /(?:[\p{L}\p{N}_./:=,@%+*?~^-]|'[^'\n]*'|"(?:[^"$`\\\n]|\\.)*")+/gu;
const QUIET = /(?: +2>&1| +2>\/dev\/null)$/;
const SHORTENS = /^(?:head|tail)(?: +(?:-n *|-)\d+)?$/;
const LOOKS = /^(?:ls|pwd|cat|head|tail|wc|grep|find|diff|git +(?:status|diff|log|show|ls-files))(?: |$)/;
/** The options with which those would write a file or run a program. */
const ACTS = /^(?:-exec|-ok|-delete|-fprint|-fls|--ou)/;
const MOVES = /^(?:mkdir|touch|cp|mv|rm) /;
/** macOS and Windows ignore case, and some of their file systems ignore these other characters too. */
const NOT_THE_AGENTS = /^\.(?:git|mission)[. ]*$/i;
const IGNORABLE = /\p{Default_Ignorable_Code_Point}/gu;
const MOST_LINKS = 40;

/** The mission's commands, and each part of those that join several: hosts judge a pipeline one command at a time. */
export function commandsOf({ criteria, setup }: Checks): string[] {
  const written = [...criteria.map(({ check, measure }) => check ?? measure), setup];
  const whole = written.flatMap((command) => command?.trim() || []);
  return [...new Set([...whole, ...whole.flatMap(partsOf)])];
}

function partsOf(command: string): string[] {
  return (command.match(SIMPLE_COMMAND) ?? []).map((part) => part.trim()).filter((part) => part !== "");
}

/** The parts of a command that are not allowed, or all of it if it can't be taken apart. */
export function refusedIn(command: string, limits: Limits): string[] {
  const whole = command.trim();
  if (limits.commands.includes(whole) || limits.allow?.some((rule) => rule === whole || rule === "*")) return [];
  const parts = partsOf(whole);
  const between = whole.replace(SIMPLE_COMMAND, " ").replaceAll("&&", "");
  if (parts.length === 0 || /[^\s|;]/.test(between)) return [whole];
  return parts.filter((part) => !mayRun(part, limits) && !mayRun(part.replace(QUIET, ""), limits));
}

function mayRun(command: string, limits: Limits): boolean {
  const { root, commands, allow = [], fileCommands } = limits;
  if (commands.includes(command) || allow.includes(command) || SHORTENS.test(command)) return true;
  const opening = allow.find((rule) => rule.endsWith(" *") && `${command} `.startsWith(rule.slice(0, -1)));
  if (opening) return wordsOf(command.slice(opening.length - 1)) !== undefined;
  const [program, ...words] = wordsOf(command) ?? [];
  if (program === "cd") return words.length === 1 && [root, "."].includes(words[0] ?? "");
  if (program === undefined || !fileCommands) return false;
  if (LOOKS.test(command)) return !words.some((word) => ACTS.test(word));
  const isOwn = (path: string): boolean =>
    !/^-|[*?\\]|\.\./.test(path) &&
    !(isAbsolute(path) && `${root}${sep}`.startsWith(join(path, sep))) &&
    mayChange(path, limits);
  return MOVES.test(command) && words.filter((word) => !/^-[prRf]+$/.test(word)).every(isOwn);
}

/** Without their quotes. Undefined if there is a variable, a substitution, a redirection or the like. */
function wordsOf(command: string): string[] | undefined {
  if (command.replace(WORD, "").trim() !== "") return undefined;
  return (command.match(WORD) ?? []).map((word) => word.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"/g, "$1$2"));
}

export function mayChange(path: string, limits: Limits): boolean {
  const isOwn = (names: string[]): boolean => !names.some((name) => NOT_THE_AGENTS.test(name.replace(IGNORABLE, "")));
  return limits.role !== "judge" && (namesWithin(path, limits)?.every(isOwn) ?? false);
}

export function isWithin(path: string, limits: Limits): boolean {
  return namesWithin(path, limits) !== undefined;
}

/** Where a path leads from `top`, both if a host tidies its `..` first and if it doesn't. Undefined if that is outside. */
function namesWithin(path: string, { root, top }: Limits): string[][] | undefined {
  // Hosts expand these beginnings before they use a path.
  if (/^(?:~|@|file:)/.test(path)) return undefined;
  const [realRoot = root, realTop = top] = [root, top].map((folder) => followed(sep, folder));
  const routes = [path, resolve(root, path)].map((spelling) => {
    const real = followed(realRoot, spelling);
    return real === undefined ? [".."] : relative(realTop, real).split(sep);
  });
  return routes.some(([first = ""]) => first === ".." || first.endsWith(":")) ? undefined : routes;
}

/** Like `realpath`, for a file that need not exist yet. Writing through a link that leads nowhere makes its target. */
function followed(from: string, path: string): string | undefined {
  let at = from;
  const ahead: string[] = [];
  const turnTo = (target: string): void => {
    if (isAbsolute(target)) at = parse(target).root;
    ahead.unshift(...target.slice(parse(target).root.length).split(sep));
  };
  turnTo(path);
  for (let links = 0; ahead.length > 0; ) {
    const next = join(at, ahead.shift() ?? "");
    const target = linkTarget(next);
    if (target === undefined) at = next;
    else if (++links > MOST_LINKS) return undefined;
    else turnTo(target);
  }
  return at;
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
