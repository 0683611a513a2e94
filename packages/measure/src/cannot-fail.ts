// Finds a check whose failure never reaches its exit status. It follows the command into the scripts that it calls, and
// works out for each part which commands can make it fail, and which one's failure was the last to be swallowed. A
// check can't fail if a failure is swallowed and nothing else is left to fail, or if the one swallowed was the tests'.
// Whatever isn't understood is taken to be able to fail, so that no honest check is refused.

import { oneLine } from "@mission-ledger/core/plain";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { cut } from "@mission-ledger/core/words";
import {
  folderAfter,
  type ProjectFiles,
  programOf,
  type Script,
  scriptsBehind,
  scriptsCalledBy,
} from "./shell/called.ts";
import { type Command, commandsIn, parseShell, type Syntax } from "./shell/parse.ts";
import { runsTests } from "./test-files.ts";

interface Swallowed {
  commands: string[];
  /** The words that swallow it, and the script that they are in. */
  by: string;
  where: string | undefined;
}

interface Status {
  /** The commands whose failure becomes this part's. */
  failing: string[];
  /** Its failure ends the script, whatever follows. */
  exits?: boolean | undefined;
  swallowed?: Swallowed | undefined;
}

/** These do a script's chores, and say nothing of the code. */
const CHORE = /^(?:|:|true|echo|printf|cd|pushd|popd|export|unset|set|shopt|umask|local|readonly|rm|touch|date|pwd)$/;
const FILTER = /^(?:tail|head|tee|cat|wc|uniq|cut|tr|less|more|column|nl|ts|sort|sed|[gm]?awk)$/;
const FILTER_WITH_VERDICT = /^sort .*-(?:[cC]\b|-check)|^sed .*[qQ] ?[1-9]|awk .*(?:\bexit\b| -f)/s;
const NEVER_FAILS =
  /--exit-zero\b|--fix-only\b|--issues-exit-code[= ]0|-Dmaven\.test\.failure\.ignore(?!=false)|^gofmt -l\b/;
const RUFF_SETTINGS = [".ruff.toml", "ruff.toml", "pyproject.toml"];
const DEEPEST_CALL = 8;
const SAFE: Status = { failing: [] };

/** Why a criterion passes whatever the code does, and what to do about it. Undefined if it can fail. */
export function whyCannotFail({ check, measure, junit }: Partial<Criterion>, files: ProjectFiles): string | undefined {
  if (onlyFixes(check ?? measure ?? "", files))
    return "Ruff is set to `fix-only`, so it reports nothing. Give it `--no-fix-only`";
  // A report or a number gives the verdict, whatever the exit status.
  if (check === undefined || junit !== undefined) return undefined;
  const { failing, swallowed } = new Shell({ text: check, folder: "." }, files, 0).status();
  if (!swallowed) return undefined;
  if (failing.length > 0 && (failing.some(runsTests) || !swallowed.commands.some(runsTests))) return undefined;
  const [by, command] = [swallowed.by, swallowed.commands.at(-1) ?? ""].map((text) => cut(oneLine(text), 80));
  const advice = by?.startsWith("| ") ? "Leave that out, or use bash with `set -o pipefail`" : "Leave that out";
  return `\`${by}\`${swallowed.where ? `, in ${swallowed.where},` : ""} hides a failure of \`${command}\`. ${advice}`;
}

function onlyFixes(command: string, files: ProjectFiles): boolean {
  return scriptsBehind(files, command).some(({ text, folder }) => {
    if (!/\bruff check\b/.test(text) || /--no-fix-only|--diff|--isolated|--config|--exit-non-zero-on-fix/.test(text))
      return false;
    const settings = RUFF_SETTINGS.map((name) => files.read(`${folder}/${name}`)).find((one) => one !== undefined);
    return /^\s*fix-only\s*=\s*true/m.test(settings ?? "");
  });
}

/** One script, read from top to bottom as a shell would run it. */
class Shell {
  readonly #script: Script;
  readonly #files: ProjectFiles;
  readonly #depth: number;
  #folder: string;
  #options: string;

  constructor(script: Script, files: ProjectFiles, depth: number) {
    this.#script = script;
    this.#files = files;
    this.#depth = depth;
    this.#folder = script.folder;
    this.#options = ` ${script.options ?? ""}`;
  }

  status(): Status {
    const status = this.#statusOf(parseShell(this.#script.text));
    return this.#script.isIgnored ? this.#swallow({ ...status, exits: false }, "-") : status;
  }

  #statusOf(syntax: Syntax): Status {
    switch (syntax.kind) {
      case "command":
        return this.#command(syntax);
      case "list":
        return this.#list(syntax.parts);
      case "pipe":
        return this.#pipe(syntax.parts);
      case "and":
        return inTurn(syntax.parts.map((part) => this.#statusOf(part)));
      case "or": {
        const left = this.#statusOf(syntax.parts[0]);
        if (left.failing.length === 0) return left;
        const right = this.#statusOf(syntax.parts[1]);
        const passesItOn = right.failing.length > 0 || isBareExit(syntax.parts[1]);
        if (!passesItOn) return this.#swallow(left, `|| ${textOf(syntax.parts[1])}`);
        return { failing: [...left.failing, ...right.failing], exits: left.exits || hasExit(syntax.parts[1]) };
      }
      case "branches": {
        const conditions = inTurn(syntax.conditions.map((part) => this.#statusOf(part)));
        const branches = inTurn(syntax.parts.map((part) => this.#statusOf(part)));
        if (branches.failing.length > 0) return { ...branches, failing: [...conditions.failing, ...branches.failing] };
        return branches.swallowed ? branches : this.#swallow(conditions, "if");
      }
      case "other":
        return hasExit(syntax) ? this.#unseen(textOf(syntax)) : { failing: [textOf(syntax)] };
    }
  }

  /** Only the last part's status counts, unless an earlier one ends the script. */
  #list(parts: Syntax[]): Status {
    const statuses = parts.map((part, index): Status => {
      if (parts.slice(Math.max(0, index - 2), index).some((earlier) => showsOutputOf(part, earlier))) return SAFE;
      const status = this.#statusOf(part);
      const next = parts[index + 1];
      const isFatal = /\s-[a-z]*e|errexit/.test(this.#options) || (next !== undefined && isBareExit(next));
      return isFatal && status.failing.length > 0 ? { ...status, exits: true } : status;
    });
    // A later command that can fail may be looking at an earlier one's status, or at what it wrote.
    const last = statuses.findLastIndex(({ failing }) => failing.length > 0);
    const end = parts.at(-1);
    if (end === undefined || last === parts.length - 1 || statuses[last]?.exits) return inTurn(statuses);
    return inTurn(statuses.map((status) => this.#swallow(status, `; ${textOf(end)}`)));
  }

  #pipe(parts: Syntax[]): Status {
    const isFilter = (part: Syntax): boolean =>
      part.kind === "command" && FILTER.test(programOf(part.words)[0] ?? "") && !FILTER_WITH_VERDICT.test(part.text);
    const stages = parts.map((part, index) => (index > 0 && isFilter(part) ? SAFE : this.#statusOf(part)));
    const all = { ...inTurn(stages), exits: false };
    const [last] = parts.slice(-1).flatMap(commandsIn);
    if (this.#options.includes("pipefail") || stages.at(-1)?.failing.length !== 0) return all;
    return this.#swallow(all, `| ${programOf(last?.words ?? [])[0]}`);
  }

  #command({ words, text }: Command): Status {
    const [program = "", ...args] = programOf(words);
    const scripts = this.#depth < DEEPEST_CALL ? scriptsCalledBy(words, this.#folder, this.#files) : [];
    this.#folder = folderAfter(words, this.#folder);
    if (program === "set") this.#set(args.join(" "));
    if (program === "exit") return /^(?:0|\$\?|)$/.test(args[0] ?? "") ? SAFE : { failing: [text], exits: true };
    // These run text that isn't in sight.
    if (/^(?:\.|source|eval|trap)$/.test(program))
      return /activate\b|\benv\b|^trap (?!.*exit\b)/.test(text) ? SAFE : this.#unseen(text);
    if (program === "mkdir" && args[0] === "-p") return SAFE;
    if (CHORE.test(program)) return program === "" && /\$\(|`/.test(text) ? { failing: [text] } : SAFE;
    const exits = words[0] === "exec";
    const [flag] = NEVER_FAILS.exec([program, ...args].join(" ")) ?? [];
    if (flag !== undefined && !text.includes("$(")) return this.#swallow({ failing: [text] }, flag);
    const called = inTurn(
      scripts.map((script) => new Shell({ name: this.#script.name, ...script }, this.#files, this.#depth + 1).status()),
    );
    if (called.swallowed) return { ...called, exits };
    return { failing: [text, ...called.failing], exits };
  }

  /** It may have defined a function that exits, so from here on any command may end the script. */
  #unseen(text: string): Status {
    this.#set("-e");
    return { failing: [text], exits: true };
  }

  #set(options: string): void {
    if (/\+[a-z]*e|\+o errexit/.test(options)) this.#options = this.#options.includes("pipefail") ? " pipefail" : "";
    else this.#options += ` ${options}`;
  }

  #swallow(status: Status, by: string): Status {
    if (status.exits || status.failing.length === 0) return status;
    return { failing: [], swallowed: { commands: status.failing, by, where: this.#script.name } };
  }
}

/** Parts that each fail the whole. What was swallowed stays so only while nothing after it can fail. */
function inTurn(statuses: Status[]): Status {
  return {
    failing: statuses.flatMap(({ failing }) => failing),
    exits: statuses.some(({ exits }) => exits),
    swallowed: statuses.findLast(({ failing, swallowed }) => swallowed || failing.length > 0)?.swallowed,
  };
}

/** As `cat log` does, after `test > log`. */
function showsOutputOf(part: Syntax, earlier: Syntax): boolean {
  if (part.kind !== "command" || !/^(?:cat|tail|head)$/.test(part.words[0] ?? "")) return false;
  return textOf(earlier)
    .replace(/>\s+/g, ">")
    .includes(`>${part.words.at(-1)}`);
}

/** It ends the script with the status of the command before it. */
function isBareExit(syntax: Syntax): boolean {
  return syntax.kind === "command" && /^exit(?: \$\?)?$/.test(syntax.words.join(" "));
}

function hasExit(syntax: Syntax): boolean {
  return commandsIn(syntax).some(({ words }) => words[0] === "exit" && words[1] !== "0");
}

function textOf(syntax: Syntax): string {
  return commandsIn(syntax)
    .map(({ text }) => text)
    .join("; ");
}
