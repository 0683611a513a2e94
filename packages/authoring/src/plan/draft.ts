import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { AgentSpec, Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { after } from "@mission-ledger/core/time";
import { listed } from "@mission-ledger/core/words";
import type { AgentRunner } from "@mission-ledger/engine/agent";
import type { Watch } from "@mission-ledger/engine/workspace";
import { type Lent, lendCheckout } from "@mission-ledger/git/checkouts/cache";
import { copiesOfCarried, findCarried } from "@mission-ledger/git/checkouts/carry";
import { readSettings } from "@mission-ledger/git/checkouts/git-folder";
import { leaksIn } from "@mission-ledger/git/checkouts/leaks";
import { removeHostFiles } from "@mission-ledger/git/checkouts/origin";
import { commitOwn } from "@mission-ledger/git/land";
import { isOwnFile, MISSION_FILE } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { whyCannotFail } from "@mission-ledger/measure/cannot-fail";
import { hasCommand, measureCriteria } from "@mission-ledger/measure/criteria";
import { filesBehind } from "@mission-ledger/measure/files-behind";
import { filesOnDisk } from "@mission-ledger/measure/shell/called";
import { testPatterns } from "@mission-ledger/measure/test-files";
import { loadMissionFile } from "@mission-ledger/project/mission-file/load";
import { parseMissionFile } from "@mission-ledger/project/mission-file/parse";
import { missionText } from "@mission-ledger/project/mission-file/write";
import { ifExists } from "@mission-ledger/system/files";
import { checkoutOf, git, nulSeparated } from "@mission-ledger/system/git";
import { sandboxAt, staysInCheckout } from "@mission-ledger/system/sandbox";
import { learnSecrets, maskSecrets } from "@mission-ledger/system/secrets";
import { placeIn, unlinkedFile } from "@mission-ledger/system/untrusted";
import { findingText } from "@mission-ledger/views/findings";
import { joined, showUsage, titleOf } from "@mission-ledger/views/values";
import { markAsDrafted } from "../dry-run/drafted.ts";
import { withFlakeConfirmed } from "./flake.ts";
import { ignoredKeys, isProtected, mergeDraft } from "./merge-draft.ts";
import type { Plan } from "./plan.ts";
import { plannerBrief } from "./planner-brief.ts";

// An agent writes a draft and its tests in a private checkout. The draft is merged with the project's own checks,
// searched for secrets, and measured in a second checkout that has only the new tests. If it is invalid, can't fail or
// has nothing to do, it goes back to the agent with its faults, a few times at most. Only the mission and those tests
// come home.

const MOST_RETURNS = 3;
const LIMIT_MS = 30 * 60_000;

export interface Planning extends Watch {
  /** The mission's home. */
  root: string;
  plan: Plan;
  /** What the project itself suggests. The draft adds to it. */
  starter: WrittenMission;
  /** The starter is a mission that is there already. */
  isAdding: boolean;
  agents: AgentRunner;
  spec: AgentSpec | undefined;
  now(): string;
}

export interface Drafted {
  mission: WrittenMission;
  /** The acceptance tests, which are now committed at home. */
  tests: string[];
  /** The drafted criteria whose commands fail today. */
  failing: string[];
  notes: string[];
}

/** Has an agent draft the criteria in a private checkout, until the draft holds. Throws a `RefusalError`. */
export async function draftMission(planning: Planning): Promise<Drafted> {
  const { root, starter, agents, spec, now, signal, tell } = planning;
  if ((await checkoutOf(root)) === undefined)
    throw new RefusalError(problem("no-git", "An agent plans in a private checkout, which needs a git repository."));
  agents.check(spec);
  const logs = mkdtempSync(join(tmpdir(), "mission-plan-"));
  const spent = { usd: 0, tokens: 0 };
  const drafted = await lendCheckout(
    root,
    { mission: { ...starter, agent: spec }, isForAgent: true, signal, tell },
    async (checkout) => {
      const { directory, env, sandbox } = checkout;
      // The draft holds only what is added, so the mission's own file is cleared out of its way.
      if (planning.isAdding) placeIn(checkout.top, relative(checkout.top, join(directory, MISSION_FILE)));
      let faults: string[] = [];
      for (let returns = 0; returns <= MOST_RETURNS; returns++) {
        if (returns > 0) tell({ type: "warning", text: `The draft goes back to the agent: ${faults.join(" ")}` });
        const run = await agents.run({
          role: "plan",
          spec,
          mission: undefined,
          checks: starter,
          gap: "",
          sprint: "",
          brief: () => plannerBrief(planning, faults),
          place: { directory, env, sandbox, logs, origin: await checkout.addHostFiles() },
          ends: after(now(), LIMIT_MS),
          now,
          usd: undefined,
          signal,
        });
        removeHostFiles(checkout.top);
        spent.usd += run.usd ?? 0;
        spent.tokens += run.tokens ?? 0;
        const checked = signal.aborted ? [] : await check(planning, checkout, logs);
        if (signal.aborted)
          throw new RefusalError(problem("interrupted", "Planning was stopped, and nothing was written."));
        if (!Array.isArray(checked)) return bringHome(root, directory, checked);
        faults = checked;
        if (run.outcome === "aborted" || run.crashed) {
          const said = joined([...(run.findings ?? []).map(findingText), run.note], " ");
          throw new RefusalError(problem("agent-failing", `The planner stopped with no draft. ${said}`));
        }
      }
      const last = `The draft still had faults after ${MOST_RETURNS} returns, so nothing was written. The agent's output is in ${logs}.`;
      throw new RefusalError(...[...faults, last].map((fault) => problem("invalid-plan", fault)));
    },
  );
  rmSync(logs, { recursive: true, force: true });
  const cost = showUsage({ usd: spent.usd || undefined, tokens: spent.tokens || undefined });
  return { ...drafted, notes: [...drafted.notes, ...(cost ? [`Planning cost ${cost}.`] : [])] };
}

/** The draft with the project's own checks, or its faults. */
async function check(planning: Planning, checkout: Lent, logs: string): Promise<Drafted | string[]> {
  const { directory, env } = checkout;
  const { root, starter, isAdding, signal, tell } = planning;
  const paths = async (...args: string[]): Promise<string[]> =>
    nulSeparated(await git(directory, [...args, "-z"], { env }));
  try {
    if (existsSync(join(directory, MISSION_FILE))) plainFile(directory, MISSION_FILE);
    const draft = loadMissionFile(directory).written;
    // The agent may have staged or committed its work, so the files are compared with home's commit.
    const base = await git(root, ["rev-parse", "HEAD"]);
    await git(directory, ["read-tree", base], { env });
    const added = (await paths("ls-files", "--others", "--exclude-standard")).filter(
      (path) => !isOwnFile(path, "") && unlinkedFile(directory, path) !== undefined,
    );
    const tests = added.filter(isPartOfChecks(directory, draft));
    const inTheWay = tests.filter((path) => ifExists(() => lstatSync(join(root, path))));
    if (inTheWay.length > 0)
      return [`The person has uncommitted files of these names, so choose others: ${listed(inTheWay)}.`];
    const merged = mergeDraft(starter, draft, { tests, isAdding });
    const mission = withFlakeConfirmed(merged, planning.plan.text, starter.criteria);
    const parsed = parseMissionFile(missionText(mission));
    if ("errors" in parsed) return parsed.errors.map((error) => `With the project's own checks added: ${error}`);
    const unfailing = draft.criteria.flatMap(({ id, check, measure, junit }) => {
      const why = whyCannotFail({ check, measure, junit }, filesOnDisk(directory));
      return why ? `${id} can't fail: ${why}.` : [];
    });
    if (unfailing.length > 0) return unfailing;

    const secrets = await secretsIn(root, checkout, base, { mission, tests });
    if (secrets.length > 0) return secrets;

    // Measured with the tests alone, since nothing else of the agent's is kept.
    const own = parsed.mission.criteria.filter(
      (_, index) => !starter.criteria.includes(mission.criteria[index] as Criterion),
    );
    if (own.length === 0) return ["The mission has all of these criteria already. Write those that the request adds."];
    const { readings } = await lendCheckout(
      root,
      // Nobody has approved the draft, so it opens no wall and carries nothing.
      { mission: { ...starter, setup: mission.setup }, signal, tell },
      (clean) => {
        for (const path of tests)
          copyFileSync(
            plainFile(directory, path),
            placeIn(clean.top, relative(clean.top, join(clean.directory, path))),
          );
        return measureCriteria(own.filter(hasCommand), { ...clean, logs, signal, tell });
      },
    );
    const passing = readings.filter(({ passed }) => passed).map(({ criterion }) => criterion);
    if (passing.length === own.length)
      return [
        `Every criterion passes already (${listed(passing)}), so there would be nothing to do. At least one must fail today.`,
      ];
    const idle = passing.filter((id) => !starter.criteria.some((one) => one.id === id));
    const dropped = [...(await paths("ls-files", "--modified")), ...added].filter(
      (path) => !tests.includes(path) && path !== MISSION_FILE,
    );
    const ignored = ignoredKeys(draft, mission);
    const notes = [
      idle.length > 0 && `These pass already, so they only guard against harm: ${listed(idle)}.`,
      dropped.length > 0 && `Only new tests are kept, so the agent's changes to these were not: ${listed(dropped)}.`,
      ignored.length > 0 && `These are yours to set, so what the draft said of them was left out: ${listed(ignored)}.`,
    ];
    const failing = readings.filter(({ passed }) => !passed).map(({ criterion }) => criterion);
    return { mission, tests, failing, notes: notes.filter((note) => note !== false) };
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    return error.problems.map(({ message }) => message);
  }
}

/** As faults. The tests are committed at home, and so is the mission once it runs. */
async function secretsIn(
  root: string,
  checkout: Lent,
  base: string,
  { mission, tests }: Pick<Drafted, "mission" | "tests">,
): Promise<string[]> {
  const { top, directory, env } = checkout;
  const repository = new Repository(root);
  await learnSecrets(root, mission.carry);
  await git(directory, ["update-index", "--add", "--", MISSION_FILE, ...tests], { env });
  const tree = await git(directory, ["write-tree"], { env });
  await checkout.outgoing.receive(tree, base);
  const leaks = await leaksIn(checkout.outgoing, base, tree);
  const { carried } = findCarried(repository, mission.carry ?? []);
  const copies = await copiesOfCarried(
    top,
    base,
    tests.map((path) => repository.prefix + path),
    carried,
  );
  return [
    ...leaks.map(
      ({ path, origin }) => `${path} holds the value of ${origin}, which must stay out of git. Read it at run time.`,
    ),
    ...copies.map((path) => `${path} is a copy of a \`carry\` file, which must stay out of git.`),
  ].map(maskSecrets);
}

/** A test by its name, a file that a criterion runs, or one that the draft protects. */
function isPartOfChecks(directory: string, { criteria, protect = [] }: WrittenMission): (path: string) => boolean {
  const run = criteria.flatMap(({ check, measure }) => filesBehind(directory, check ?? measure ?? ""));
  return (path) => testPatterns([path]).length > 0 || run.includes(path) || isProtected(protect, path);
}

async function bringHome(root: string, directory: string, drafted: Drafted): Promise<Drafted> {
  const { tests, mission } = drafted;
  markAsDrafted(root);
  if (tests.length === 0) return drafted;
  copy(tests, directory, root);
  const repository = new Repository(root);
  const source = { repository, settings: await readSettings(repository), branch: await repository.currentBranch() };
  // No hook runs, since one that runs the tests would refuse those that are meant to fail.
  const message = `test: add acceptance tests\n\nThey fail until this is done: ${plain(titleOf(mission.mission))}`;
  const failure = await commitOwn(source, tests, message);
  if (failure === undefined) return drafted;
  return { ...drafted, notes: [...drafted.notes, `Commit the new tests yourself, since that failed here: ${failure}`] };
}

/** A link would be followed outside the sandbox. */
function plainFile(directory: string, path: string): string {
  const file = unlinkedFile(directory, path);
  if (file && (!sandboxAt(file) || staysInCheckout(file))) return file;
  throw new RefusalError(problem("invalid-plan", `${path} must be a plain file.`));
}

function copy(paths: string[], from: string, to: string): void {
  for (const path of paths) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    copyFileSync(plainFile(from, path), join(to, path), constants.COPYFILE_EXCL);
  }
}
