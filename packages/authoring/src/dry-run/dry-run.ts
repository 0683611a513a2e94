import { readFileSync } from "node:fs";
import { relative } from "node:path";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import { isFinalReview } from "@mission-ledger/core/votes";
import { listed } from "@mission-ledger/core/words";
import type { Watch } from "@mission-ledger/engine/workspace";
import { lendCheckout } from "@mission-ledger/git/checkouts/cache";
import { homeOfCheckout } from "@mission-ledger/git/checkouts/git-folder";
import { hiddenVariables, lackingFor } from "@mission-ledger/git/checkouts/lacking";
import { sharedMachine } from "@mission-ledger/git/checkouts/mission-sandbox";
import { checkPins, pinFiles } from "@mission-ledger/git/pins";
import { Repository } from "@mission-ledger/git/repository";
import { changedBetween, fingerprint } from "@mission-ledger/git/working-files";
import { DRY_RUN_LOGS, logPath } from "@mission-ledger/measure/check-log";
import { hasCommand, measureCriteria } from "@mission-ledger/measure/criteria";
import { textBehind } from "@mission-ledger/measure/files-behind";
import type { Site } from "@mission-ledger/measure/site";
import { afterDryRun, missionWarnings } from "@mission-ledger/project/approve/warnings";
import type { Home } from "@mission-ledger/project/home/home";
import { loadMissionFile } from "@mission-ledger/project/mission-file/load";
import { ifExists } from "@mission-ledger/system/files";
import { askGit } from "@mission-ledger/system/git";
import { refusedText, type Sandbox, sandboxLine } from "@mission-ledger/system/sandbox";
import { wasDrafted } from "./drafted.ts";
import { likelyCause, namedAndIgnored, onlyAtHome } from "./only-at-home.ts";

type Tried = Reading & { target?: string | undefined; ms: number; log: string };

export interface DryRun {
  results: Tried[];
  /** The criteria that only a judge or a person can settle. */
  unmeasured: string[];
  warnings: string[];
}

export interface DryRunOptions {
  /** Runs no command in the mission's own folder, where there is no sandbox. */
  onlyPrivately?: boolean | undefined;
}

type Findings = Omit<DryRun, "unmeasured">;

const COUNTING_GREP =
  /\b(?:[ef]?grep|rg)\b[^|;&]*\s(?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?:\s[^|;&]*|\s(?:[^|;&'"]|'[^']*'|"[^"]*")*)?$/;
const SHELL_COULD_NOT_RUN = /exit 12[67]\b/;

/** Measures the mission file as it stands, approved or not, and looks for what would spoil a night. It appends nothing. */
export async function dryRun(home: Home, watch: Watch, options: DryRunOptions = {}): Promise<DryRun> {
  const { root } = home;
  const { mission } = loadMissionFile(root);
  const seen = missionWarnings(root, mission, await pinFiles(root, mission));
  const site = { ...watch, directory: root, logs: home.local.place(DRY_RUN_LOGS) };
  // An agent that tries the checks in its own checkout wants to hear of its uncommitted work.
  const isPrivate = (await home.usesCheckouts(mission)) && !homeOfCheckout(new Repository(root).top);
  const { results, warnings } = await (isPrivate ? tryPrivately(home, mission, site, options) : tryEach(mission, site));
  // A final review is of the work on the others.
  const work = mission.criteria.filter((one) => !isFinalReview(one));
  const allPass = results.filter(({ passed }) => passed).length === work.length;
  return {
    results: results.map((result) => ({ ...result, log: relative(root, result.log) })),
    unmeasured: mission.criteria.filter((criterion) => !hasCommand(criterion)).map(({ id }) => id),
    warnings: [...seen, ...sharedMachine(mission), ...warnings, ...afterDryRun(home.local, mission.criteria, allPass)],
  };
}

/** As a run would measure. What fails there is tried at home too, to tell a gap from something that the checkout lacks. */
async function tryPrivately(
  home: Home,
  mission: ApprovedMission,
  atHome: Site,
  { onlyPrivately }: DryRunOptions,
): Promise<Findings> {
  const { signal, tell, logs } = atHome;
  const repository = new Repository(home.root);
  const causes = new Map<string, string[]>();
  const refusedHosts = new Map<string, string[]>();
  const outputOf = (id: string): string => ifExists(() => readFileSync(logPath(logs, id), "utf8")) ?? "";
  const { results, warnings, failing, lacking, sandbox } = await lendCheckout(
    home.root,
    { mission, signal, tell },
    async (lent) => {
      const tried = await tryEach(mission, {
        ...atHome,
        ...lent,
        onRefused: (id, hosts) => refusedHosts.set(id, hosts),
      });
      const failing = mission.criteria.filter(({ id }) =>
        tried.results.some((one) => one.criterion === id && !one.passed),
      );
      for (const { id, check, measure } of failing) {
        const evidence = `${outputOf(id)}\n${textBehind(home.root, check ?? measure ?? "")}`;
        const refused = refusedText(refusedHosts.get(id) ?? []).trim();
        causes.set(id, [...(refused ? [refused] : []), ...lackingFor({ ...lent, repository }, evidence)]);
      }
      return { ...tried, failing, lacking: await onlyAtHome(home.root, lent.top), sandbox: lent.sandbox };
    },
  );
  const staysInside = onlyPrivately || (sandbox !== undefined && (await mayHoldAgentsCode(home)));
  const { readings } = await measureCriteria(staysInside ? [] : failing, {
    ...atHome,
    logs: `${logs}/at-home`,
  });
  for (const criterion of signal.aborted ? [] : failing) {
    const { id } = criterion;
    const [here, there] = [readings, results].map((all) => all.find((one) => one.criterion === id));
    const gives = here?.passed ? "passes" : here?.value !== undefined && there?.value === undefined && "gives a number";
    const named = causes.get(id)?.join(" ");
    const failure = { criterion, output: outputOf(id) };
    if (!gives) {
      // With no try at home to go by, only a file that the failure names is worth a guess.
      const ignored = staysInside ? namedAndIgnored(home.root, failure, lacking) : [];
      const guess =
        ignored.length > 0 && (await likelyCause(home.root, mission, failure, { ignored, uncommitted: [] }));
      if (named || guess) warnings.push(`${id} fails. ${[named, guess].filter(Boolean).join(" ")}`);
      continue;
    }
    const hasFiles = lacking.ignored.length + lacking.uncommitted.length > 0;
    const files = !named || hasFiles ? await likelyCause(home.root, mission, failure, lacking) : "";
    const cause = [named || (sandbox && (await variablesInCode(repository, sandbox))), files].filter(Boolean).join(" ");
    warnings.push(`${id} ${gives} here but fails in a private checkout, where a run measures it. ${cause}`);
  }
  if (lacking.uncommitted.length > 0)
    warnings.push(`Uncommitted work is not measured: ${listed(lacking.uncommitted)}.`);
  return { results, warnings };
}

/** Once an agent has planned or worked, a check that is tried at home would run its code outside the sandbox. */
async function mayHoldAgentsCode({ root, ledger }: Home): Promise<boolean> {
  const read = await ledger.read();
  return wasDrafted(root) || !("value" in read) || read.value.sprintsClosed + read.value.spent.sprints > 0;
}

/** Where a failure names nothing, the variables that the project's files name are the next guess. */
async function variablesInCode({ top }: Repository, sandbox: Sandbox): Promise<string | undefined> {
  const input = `${hiddenVariables(sandbox).join("\n")}\n`;
  const search = ["grep", "--no-color", "--no-line-number", "-howI", "--fixed-strings", "-f", "-", "--", ":!.mission"];
  const names = [...new Set((await askGit(top, search, { input }))?.match(/^\w+$/gm))];
  if (names.length === 0) return undefined;
  return `The sandbox has no ${listed(names)}: if it is needed, add ${sandboxLine("env", names)}.`;
}

async function tryEach(mission: ApprovedMission, site: Site): Promise<Findings> {
  const { directory, logs, signal } = site;
  const findings: Findings = { results: [], warnings: [] };
  const pinning = await pinFiles(directory, mission);
  let files = (await fingerprint(directory, null))?.rows ?? [];
  let changedPins: string[] = [];
  let began = performance.now();
  await measureCriteria(mission.criteria.filter(hasCommand), {
    ...site,
    async afterEach(criterion: Criterion, reading: Reading): Promise<void> {
      if (signal.aborted) return;
      const ms = Math.round(performance.now() - began);
      findings.results.push({ ...reading, target: criterion.target, ms, log: logPath(logs, criterion.id) });
      const [filesBefore, pinsBefore] = [files, changedPins];
      files = (await fingerprint(directory, null))?.rows ?? [];
      changedPins = checkPins(directory, pinning).changed;
      const effects = {
        left: changedBetween(filesBefore, files),
        unpinned: changedPins.filter((path) => !pinsBefore.includes(path)),
      };
      findings.warnings.push(...traps(criterion, reading, effects).map((trap) => `${criterion.id} ${trap}`));
      began = performance.now();
    },
  });
  return findings;
}

function traps(
  { measure, count }: Criterion,
  reading: Reading,
  { left, unpinned }: Record<"left" | "unpinned", string[]>,
): string[] {
  return [
    left.length > 0 &&
      `leaves unignored files changed, which a sprint would commit: ${listed(left)}. Add them to .gitignore.`,
    unpinned.length > 0 && `changes protected files, which voids every report: ${listed(unpinned)}.`,
    COUNTING_GREP.test(measure?.trim() ?? "") &&
      "ends in grep -c, which exits 1 exactly when the count reaches zero, so it can never pass. Drop the grep and use `count`.",
    count !== undefined &&
      /(^|\|)\s*(?:git )?(?:[ef]?grep|rg)\b[^|;&]*$/.test(measure ?? "") &&
      "ends in grep, which exits 1 when nothing matches, and that reads as a crash. End it with `|| test $? = 1`.",
    SHELL_COULD_NOT_RUN.test(reading.cause ?? "") && "names a program that the shell can't find or run.",
    reading.flaky === true && "failed and then passed, so it is flaky.",
  ].filter((trap) => trap !== false);
}
