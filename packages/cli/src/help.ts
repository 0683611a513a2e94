import { closest } from "fastest-levenshtein";
import { type CommandSpec, GLOBAL_OPTIONS, type OptionSpec, UsageError } from "./spec.ts";

const ABOUT = "Keeps a coding agent working toward measured criteria, with every decision in a ledger.";

export function commandHelp({ name, args = [], summary, options = {}, example }: CommandSpec): string {
  const usage = `Usage: mission ${[name, "[options]", ...args].join(" ")}`;
  return [usage, summary, `Options:\n${optionRows({ ...options, ...GLOBAL_OPTIONS })}`, `Example:\n  ${example}`].join(
    "\n\n",
  );
}

/** For all commands, or those of one group, such as `goal`. */
export function overview(commands: CommandSpec[], group: string | undefined): string {
  const shown = group === undefined ? commands : inGroup(commands, group);
  const example =
    group === undefined ? 'mission init "Make the tests pass" && mission approve && mission run' : shown[0]?.example;
  return [
    `Usage: mission ${group === undefined ? "" : `${group} `}COMMAND [options]`,
    ...(group === undefined ? [ABOUT] : []),
    `Commands:\n${table(shown.map(({ name, summary }) => [name, summary.split(". ")[0]?.replace(/\.$/, "") ?? ""]))}`,
    `Options:\n${optionRows({ ...GLOBAL_OPTIONS, version: { help: "print the version" } })}`,
    `Example:\n  ${example}`,
  ].join("\n\n");
}

export function inGroup(commands: CommandSpec[], group: string | undefined): CommandSpec[] {
  return commands.filter(({ name }) => name.startsWith(`${group} `));
}

export function unknownCommand(words: string[], commands: CommandSpec[]): UsageError {
  const group = inGroup(commands, words[0]).map(({ name }) => name);
  if (words.length === 0) return new UsageError("A command is missing.");
  if (group.length > 0 && words.length === 1) return new UsageError(`Say which: ${group.join(", ")}.`);
  const typed = words.slice(0, group.length > 0 ? 2 : 1).join(" ");
  const known = group.length > 0 ? group : commands.map(({ name }) => name.split(" ")[0] ?? name);
  return new UsageError(`"${typed}" is not a command. Did you mean "${closest(typed.toLowerCase(), known)}"?`);
}

function optionRows(options: Record<string, OptionSpec>): string {
  const label = (name: string, { short, value }: OptionSpec): string =>
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`;
  return table(Object.entries(options).map(([name, spec]) => [label(name, spec), spec.help]));
}

function table(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, text]) => `  ${label.padEnd(width)}  ${text}`).join("\n");
}
