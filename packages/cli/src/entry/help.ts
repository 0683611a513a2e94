import { closest } from "fastest-levenshtein";
import wrapAnsi from "wrap-ansi";
import { UsageError } from "../call.ts";
import { type CommandSpec, GLOBAL_OPTIONS, type OptionSpec } from "../spec.ts";
import { EVERYDAY, GROUPS } from "../specs/all.ts";
import { table } from "../table.ts";

const WIDTH = 76;
const ABOUT = "Keeps a coding agent working toward measured criteria, with every decision in a ledger.";

export function commandHelp({ name, args = [], summary, options = {}, example }: CommandSpec): string {
  const usage = `Usage: mission ${[name, "[options]", ...args].join(" ")}`;
  return [usage, summary, `Options:\n${optionRows({ ...options, ...GLOBAL_OPTIONS })}`, `Example:\n  ${example}`].join(
    "\n\n",
  );
}

/** The everyday commands, and the names of the rest; or with `all`, or a group such as `goal`, a line for each. */
export function overview(commands: CommandSpec[], group: string | undefined): string {
  const options = `Options:\n${optionRows({ ...GLOBAL_OPTIONS, version: { help: "print the version" } })}`;
  const shown = inGroup(commands, group);
  if (shown.length > 0) {
    const usage = `Usage: mission ${group} COMMAND [options]`;
    return [usage, `Commands:\n${commandRows(shown)}`, options, `Example:\n  ${shown[0]?.example}`].join("\n\n");
  }
  const everyday = EVERYDAY.flatMap((name) => commands.filter((command) => command.name === name));
  const rest = GROUPS.map(([heading, all]) => [heading, all.filter((one) => !everyday.includes(one))] as const);
  const names = (some: CommandSpec[]): string =>
    wrapAnsi(some.map(({ name }) => name.replace(" ", "\u00a0")).join(", "), WIDTH)
      .replaceAll("\u00a0", " ")
      .replace(/^/gm, "  ");
  return [
    "Usage: mission COMMAND [options]",
    ABOUT,
    `Commands:\n${commandRows(everyday)}`,
    ...rest.map(([heading, some]) => `${heading}:\n${group === "all" ? commandRows(some) : names(some)}`),
    options,
    "`mission COMMAND --help` explains one, and `mission help all` has a line on each.",
    "Example:\n  mission plan PRD.md --branch importer && mission approve && mission run",
  ].join("\n\n");
}

function commandRows(commands: CommandSpec[]): string {
  return indentedTable(commands.map(({ name, summary }) => [name, summary.split(". ")[0]?.replace(/\.$/, "") ?? ""]));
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
  return indentedTable(Object.entries(options).map(([name, spec]) => [label(name, spec), spec.help]));
}

function indentedTable(rows: string[][]): string {
  return table(rows).replace(/^/gm, "  ");
}
