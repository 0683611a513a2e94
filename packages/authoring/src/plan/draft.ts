import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { AgentSpec } from "@mission-ledger/core/schema/mission";
import type { WrittenCriterion, WrittenMission } from "@mission-ledger/core/schema/written-mission";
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
import picomatch from "picomatch";
import { escapePath } from "tinyglobby";
import { stringify } from "yaml";
import type { Plan } from "./plan.ts";

const MOST_RETURNS = 3;
const LIMIT_MS = 30 * 60_000;

export interface Planning extends Watch {
  /** The mission's home. */
  root: string;
  plan: Plan;
  /** What the project itself suggests. The draft adds to it. */
  starter: WrittenMission;
  agents: AgentRunner;
  spec: AgentSpec | undefined;
  now(): string;
}

export interface Drafted {
  mission: WrittenMission;
  /** The acceptance tests, which are now committed at home. */
  tests: string[];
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
          brief: () => brief(planning, faults),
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
  const { root, starter, signal, tell } = planning;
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
    const mission = merged(starter, draft, tests);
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
    const own = parsed.mission.criteria.filter(({ id }) => draft.criteria.some((one) => one.id === id));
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
    const dropped = [...(await paths("ls-files", "--modified")), ...added.filter((path) => !tests.includes(path))];
    const notes = [
      idle.length > 0 && `These pass already, so they only guard against harm: ${listed(idle)}.`,
      dropped.length > 0 && `Only new tests are kept, so the agent's changes to these were not: ${listed(dropped)}.`,
    ];
    return { mission, tests, notes: notes.filter((note) => note !== false) };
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
  { mission, tests }: Omit<Drafted, "notes">,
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
  const patterns = protect.map((entry) => (typeof entry === "string" ? entry : entry.path).replace(/\/$/, ""));
  const isProtected = picomatch(
    patterns.flatMap((one) => [one, `${one}/**`]),
    { dot: true },
  );
  return (path) => testPatterns([path]).length > 0 || run.includes(path) || isProtected(path);
}

function merged(starter: WrittenMission, draft: WrittenMission, tests: string[]): WrittenMission {
  const commandOf = ({ check, measure }: WrittenCriterion): string | undefined => check ?? measure;
  const lacking = starter.criteria.filter(
    (own) => !draft.criteria.some((one) => one.id === own.id || commandOf(one) === commandOf(own)),
  );
  const protect = [...(starter.protect ?? []), ...(draft.protect ?? []), ...tests.map((path) => escapePath(path))];
  return {
    ...starter,
    ...draft,
    // The project's suite now fails on the new tests too. Worked on first, it would be the whole job in one sprint.
    criteria: [...draft.criteria, ...lacking],
    protect: [...new Map(protect.map((entry) => [JSON.stringify(entry), entry])).values()],
    constraints: [...new Set([...(starter.constraints ?? []), ...(draft.constraints ?? [])])],
  };
}

async function bringHome(root: string, directory: string, drafted: Drafted): Promise<Drafted> {
  const { tests, mission } = drafted;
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

function brief({ plan, starter }: Planning, faults: string[]): string {
  const { criteria, setup, protect = [] } = starter;
  const quoted = (text: string): string => plain(text).trim().replace(/^/gm, "> ");
  const fenced = (yaml: string): string => `\`\`\`yaml\n${yaml.trimEnd()}\n\`\`\``;
  const parts = [
    "# Plan a mission",
    "Other agents will do the work below overnight, unattended. Your job is to write down how anyone can tell that it is done. Don't do the work: only `mission.yaml` and new test files are kept, and every other change is dropped.",
    ...(faults.length > 0
      ? ["## Your last draft is in this folder, and has faults", "Mend these first:", quoted(faults.join("\n"))]
      : []),
    `## What the person asked for${plan.file ? `, from ${plan.file}` : ""}`,
    quoted(plan.text),
    "## What to write",
    "Read the project first. Then write `mission.yaml` in the working directory, with one criterion for each part that can be built by itself, in the order to build them:",
    fenced(`mission: One line that says what will be true, fit for a pull request's title
criteria:
  - id: accepts-semicolons # short, with no spaces
    description: What the worker must know to build this part. It sees neither the request nor this brief.
    check: node --test test/semicolons.test.js # passes when it exits 0
  - id: p50-ms
    measure: node bench.js
    extract: 'p50: ([\\d.]+)' # or count: PATTERN for matching lines, or json: a.path
    target: "<= 70"
  - id: documented
    judge: The README says which separators are accepted. # a second agent reads the change and decides`),
    [
      "- Prefer a `check` that runs a new acceptance test of yours. Use `judge` only for what no command can decide.",
      "- Put tests in new files, beside the project's own and in their style. They will be protected, so nobody can correct them: test what was asked for, through names that the `description` gives, and see each fail for the right reason.",
      "- List every other new file that your tests need, such as a helper or data, under a top-level `protect:`. Otherwise it may be dropped.",
      "- The project's own suite may fail on your tests until all parts are built. That holds up none of them.",
      "- At least one criterion must fail today. Commands run with `sh` in a fresh checkout of the commit.",
      "- Nobody can answer questions. Make the reasonable assumption, and state it in the `description`.",
    ].join("\n"),
    ...(criteria.length > 0 || setup
      ? [
          "## Added for you",
          "Don't repeat these. `setup` has been run here.",
          fenced(stringify({ setup, criteria, protect }, { lineWidth: 0 })),
        ]
      : [
          "No checks were found in the project. If it has some, add them as criteria, with a top-level `setup` command that installs what they need.",
        ]),
  ];
  return `${parts.join("\n\n")}\n`;
}
