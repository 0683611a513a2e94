import { posix } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { methodOf } from "@mission-ledger/core/method";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { Repository } from "@mission-ledger/git/repository";
import { type ProjectFiles, programOf, scriptsBehind } from "@mission-ledger/measure/shell/called";
import { commandsIn, parseShell } from "@mission-ledger/measure/shell/parse";
import { runsTests } from "@mission-ledger/measure/test-files";
import { readBlobs } from "./diff.ts";
import { TOOLS, type Tool } from "./tools.ts";

/** A criterion that has a command, and what that runs. */
export interface Check {
  criterion: Criterion;
  /** Its command, and those of the scripts behind it. */
  text: string;
  tools: Tool[];
  runsTests: boolean;
  failsOnTip: boolean;
  /** It fails on the tip, or counts something there within its target. */
  mayHaveFindings: boolean;
}

/** These keep the commands that they run in a file. */
const RUNS_FROM_FILE: [program: RegExp, files: string[]][] = [
  [/^(?:pre-commit|prek)$/, [".pre-commit-config.yaml"]],
  [/^tox$/, ["tox.ini", "tox.toml"]],
  [/^nox$/, ["noxfile.py"]],
  [/^rake$/, ["Rakefile"]],
  [/^composer$/, ["composer.json"]],
  [/^task$/, ["Taskfile.yml"]],
];
const INTERPRETER = /^(?:node|tsx|bun|python3?|ruby)$/;
const ONLY_LOOKS = /^(?:|[ef]?grep|rg|test|\[\[?|ls|cat|find|wc|git|cd|echo|true|false)$/;

interface Asked {
  state: Pick<ApprovedState, "baseline">;
  repository: Repository;
  /** The tip's readings. */
  before: Reading[];
}

/** As the tip has them, since a sprint may have changed the scripts. */
export async function checksOf(candidate: Asked, tracked: ReadonlyMap<string, string>): Promise<Check[]> {
  const texts = new Map<string, string>();
  const wanted = new Set<string>();
  const files: ProjectFiles = {
    read(path: string): string | undefined {
      const id = tracked.get(posix.normalize(path));
      if (id !== undefined && !texts.has(id)) wanted.add(id);
      return texts.get(id ?? "");
    },
    manifests: () => [...tracked.keys()].filter((path) => /^(?!\.\.)(?:.*\/)?package\.json$/.test(path)),
  };
  // Each pass reads the files that the last one asked for.
  for (;;) {
    const checks = candidate.state.baseline.criteria.flatMap((criterion) => checkOf(criterion, candidate, files));
    if (wanted.size === 0) return checks;
    const read = await readBlobs(candidate.repository, [...wanted]);
    for (const id of wanted) texts.set(id, read.get(id) ?? "");
    wanted.clear();
  }
}

function checkOf(criterion: Criterion, { before }: Asked, files: ProjectFiles): Check[] {
  const method = methodOf(criterion);
  if (!("command" in method)) return [];
  const commands = scriptsBehind(files, method.command).flatMap(({ text, folder }) =>
    commandsIn(parseShell(text)).map(({ words }) => ({ words: programOf(words), folder })),
  );
  const lines = commands.flatMap(({ words: [program = "", ...args], folder }) => {
    if (/^(?:echo|printf)$/.test(program)) return [];
    const script = INTERPRETER.test(program) ? args.filter((arg) => !arg.startsWith("-")).slice(0, 1) : [];
    const paths = RUNS_FROM_FILE.find(([named]) => named.test(program))?.[1] ?? script;
    return [[program, ...args].join(" "), ...paths.flatMap((path) => files.read(posix.join(folder, path)) ?? [])];
  });
  const text = lines.join("\n");
  const tools = TOOLS.filter(({ command }) => command.test(`${text}\n${criterion.invalid ?? ""}`));
  // A command that is none of the known tools may be a project's own test runner.
  const isOwnRunner =
    method.kind === "check" &&
    tools.every(({ isRunner }) => isRunner) &&
    commands.some(({ words }) => !ONLY_LOOKS.test(words[0] ?? ""));
  const reading = before.find((one) => one.criterion === criterion.id);
  const failsOnTip = reading?.passed === false;
  return [
    {
      criterion,
      text,
      tools,
      runsTests: method.kind === "junit" || runsTests(text) || isOwnRunner,
      failsOnTip,
      mayHaveFindings: failsOnTip || (criterion.count !== undefined && Boolean(reading?.value)),
    },
  ];
}

export function idsOf(checks: Check[]): string[] {
  return [...new Set(checks.map(({ criterion }) => criterion.id))];
}
