import { join, posix, relative } from "node:path";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { listed } from "@mission-ledger/core/words";
import { whyCannotFail } from "@mission-ledger/measure/cannot-fail";
import { filesBehind } from "@mission-ledger/measure/files-behind";
import { filesOnDisk } from "@mission-ledger/measure/shell/called";
import { testPatterns } from "@mission-ledger/measure/test-files";
import { tryGit } from "@mission-ledger/system/git";
import { escapePath, globSync, isDynamicPattern } from "tinyglobby";
import { proposeForDotnet, proposeForPhp } from "./dotnet-php.ts";
import { proposeForGo, proposeForMake, proposeForRust } from "./go-rust-make.ts";
import { proposeForGradle, proposeForMaven } from "./jvm.ts";
import { proposeForNode } from "./node.ts";
import { openKeys } from "./open-keys.ts";
import { proposeForPython } from "./python.ts";
import { proposeForRuby } from "./ruby.ts";
import { isOnPath, type Proposal, Survey, slashed } from "./survey.ts";

const LANGUAGES = {
  node: proposeForNode,
  python: proposeForPython,
  go: proposeForGo,
  rust: proposeForRust,
  maven: proposeForMaven,
  gradle: proposeForGradle,
  ruby: proposeForRuby,
  dotnet: proposeForDotnet,
  php: proposeForPhp,
};
const MOST_FOLDERS = 12;
/** It configures a check, also where it lies among the tests. */
const SETTING = /(?:^|\/)(?:\.[^/]*|[^/]*\.(?:config\.\w+|json|jsonc|toml|ini|cfg|mod)|(?:GNU)?[Mm]akefile)$/;
/** Where there is no test file yet. With any `allowEdits`, the judge reads edits to whatever is named as a test. */
const FIRST_TESTS = "tests/**";

/** What tests commonly read. A file for production is never among them. */
const LOCAL_SETTINGS = [".env", ".env.local", ".env.test", ".env.test.local", ".npmrc"];
const NEEDS_ACCEPT: [setting: RegExp, what: string][] = [
  [
    /(?:package\.json|pyproject\.toml|go\.mod|Cargo\.toml|pom\.xml|\.gradle(?:\.kts)?|Gemfile|\.gemspec|\.[cf]sproj|composer\.json)$/,
    "add a dependency",
  ],
  [/tsconfig[^/]*\.json$/, "change a compiler flag"],
  [/./, "reconfigure a check"],
];

type Merged = Required<Proposal> & { kinds: string[] };

/** The part of a mission that a project itself suggests. */
export interface Project extends Pick<WrittenMission, "criteria" | "setup" | "carry"> {
  protect: NonNullable<WrittenMission["protect"]>;
  /** The kinds of project that were recognised. */
  kinds: string[];
  /** What a person should see to before the first run. */
  notes: string[];
}

/** The project's own checks, with what they need and what they rest on. Nothing of the project's is run. */
export async function surveyProject(root: string): Promise<Project> {
  const survey = await Survey.of(root);
  const { top } = survey;
  const proposal = ableToFail(root, propose(survey));
  const { present, absent } = splitSettings(
    root,
    proposal.settings.filter((path) => !survey.has(path) || survey.isShared(path)),
  );
  const tests = testPatterns(survey.files);
  const hasTestRunner = proposal.criteria.some(({ id }) => id.endsWith("tests"));
  const local = [root, top ?? root]
    .flatMap((folder) => LOCAL_SETTINGS.map((name) => slashed(relative(root, join(folder, name)))))
    .filter((path) => survey.has(path) && !survey.isShared(path));
  const [setup, carry] = [[...new Set(proposal.setup)], [...new Set([...proposal.carry, ...local])]];
  return {
    kinds: proposal.kinds,
    // Outside git, the folder is measured as it is, with everything installed already.
    ...(top && setup.length > 0 && { setup: setup.join(" && ").replace(/^\(([^()]*)\)$/, "$1") }),
    ...(top && carry.length > 0 && { carry }),
    criteria: proposal.criteria,
    protect: [
      ...present.map((path) => {
        const allowKeys = openKeys(survey, path);
        return allowKeys.length > 0 ? { path: escapePath(path), allowKeys } : escapePath(path);
      }),
      ...(tests.length === 0 && hasTestRunner ? [FIRST_TESTS] : tests).map((path) => ({
        path,
        allowNew: true,
        allowEdits: true,
      })),
      // A list in braces draws no warning when it matches nothing.
      ...(absent.length > 0 ? [`{${absent.join(",")}}`] : []),
    ],
    notes: [...whatNeedsAccept(present), ...proposal.notes, ...(await notesOn(survey, proposal))],
  };
}

/** Left out, such a check would let the night end with its work undone, so a person looks in its place. */
function ableToFail(root: string, proposal: Merged): Merged {
  const notes: string[] = [];
  const criteria = proposal.criteria.map((criterion): Criterion => {
    const { id, title, check, measure, junit } = criterion;
    const why = whyCannotFail({ check, measure, junit }, filesOnDisk(root));
    if (why === undefined) return criterion;
    notes.push(`\`${check ?? measure}\` can't fail: ${why}, and make ${id} a check. Until then it is a review.`);
    return { id, review: title ?? id };
  });
  return { ...proposal, criteria, notes: [...proposal.notes, ...notes] };
}

function whatNeedsAccept(settings: string[]): string[] {
  const firstRule = (path: string): unknown => NEEDS_ACCEPT.find(([setting]) => setting.test(path));
  const acts = NEEDS_ACCEPT.flatMap((rule) => {
    const files = settings.filter((path) => firstRule(path) === rule);
    return files.length > 0 ? `${rule[1]} (${listed(files, 3)})` : [];
  });
  if (acts.length === 0) return [];
  const all = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(acts);
  return [`To ${all}, the agent must make a proposal. The night goes on, and it is DONE once you accept.`];
}

async function notesOn({ root, top }: Survey, { criteria, outputs }: Merged): Promise<string[]> {
  const unignored: string[] = [];
  for (const path of top ? outputs : []) {
    if (!(await tryGit(root, ["check-ignore", "--quiet", path])).ok) unignored.push(path);
  }
  const programs = criteria.flatMap(
    ({ check, measure }) =>
      /^(?:cd \S+ && )?(?:\w+=(?:"[^"]*"|\S*) )*([\w-]+) /.exec(check ?? measure ?? "")?.[1] ?? [],
  );
  const missing = [...new Set(programs)].filter((program) => !isOnPath(program));
  return [
    missing.length > 0 && `Not on the PATH, though the checks need it: ${listed(missing)}.`,
    unignored.length > 0 &&
      `The checks write what git doesn't ignore: ${listed(unignored)}. Ignore or commit it before the first run.`,
    !top && "This is not a git repository, and `mission run` needs one.",
  ].filter((note) => note !== false);
}

/** What the project's folder suggests; if that is nothing, what the projects just inside it do. */
function propose(survey: Survey): Merged {
  const own = proposeHere(survey);
  if (own.criteria.length > 0) return own;
  const folders = new Set(survey.matching(/^\w[\w.-]{0,40}\/[^/]+$/).map(posix.dirname));
  const inner = [...folders]
    .map((folder) => movedInto(folder, proposeHere(survey.within(folder))))
    .filter(({ criteria }) => criteria.length > 0);
  if (inner.length <= MOST_FOLDERS) return merge([own, ...inner]);
  return { ...own, notes: [`This folder holds ${inner.length} projects. Run \`mission init\` in one of them.`] };
}

function proposeHere(survey: Survey): Merged {
  const found = Object.entries(LANGUAGES).flatMap(([kind, proposeFor]) => completed(kind, proposeFor(survey)));
  const ids = found.flatMap(({ criteria }) => criteria.map(({ id }) => id));
  // A makefile usually wraps the language's own commands, so it only fills in what they lack.
  const make = proposeForMake(survey);
  const lacking = make?.criteria.filter(({ id }) => !ids.includes(id)) ?? [];
  const isShared = (id: string): boolean => ids.indexOf(id) !== ids.lastIndexOf(id);
  const named = found.map((one) => ({
    ...one,
    criteria: one.criteria.map((criterion) =>
      isShared(criterion.id) ? { ...criterion, id: `${one.kinds[0]}-${criterion.id}` } : criterion,
    ),
  }));
  const all = merge([
    ...named,
    ...completed("make", make && lacking.length > 0 ? { ...make, criteria: lacking } : undefined),
  ]);
  const behind = all.criteria.flatMap(({ check, measure }) => filesBehind(survey.root, check ?? measure ?? ""));
  // What git ignores, such as an interpreter in .venv, would be missing from a clone.
  const shared = behind.filter((path) => survey.files.includes(path) && !isEditableTest(path));
  return { ...all, settings: [...all.settings, ...shared] };
}

/** A command may name it, and it is still a test. An entry of its own would overrule the tests' `allowEdits`. */
function isEditableTest(path: string): boolean {
  return testPatterns([path]).length > 0 && !SETTING.test(path);
}

function completed(kind: string, proposal: Proposal | undefined): Merged[] {
  if (!proposal) return [];
  const { criteria, settings, setup = [], carry = [], outputs = [], notes = [] } = proposal;
  return [{ kinds: [kind], criteria, settings: criteria.length > 0 ? settings : [], setup, carry, outputs, notes }];
}

function movedInto(folder: string, proposal: Merged): Merged {
  const moved = (criterion: Criterion): Criterion => ({
    ...criterion,
    id: `${folder}-${criterion.id}`,
    [criterion.check ? "check" : "measure"]: `cd ${folder} && ${criterion.check ?? criterion.measure}`,
    ...(criterion.junit && { junit: `${folder}/${criterion.junit}` }),
  });
  return {
    kinds: proposal.kinds,
    criteria: proposal.criteria.map(moved),
    settings: proposal.settings.map((path) => `${folder}/${path}`),
    setup: proposal.setup,
    carry: proposal.carry.map((path) => posix.join(folder, path)),
    outputs: proposal.outputs.map((path) => `${folder}/${path}`),
    notes: proposal.notes.map((note) => `In ${folder}: ${note}`),
  };
}

function merge(all: Merged[]): Merged {
  return {
    kinds: [...new Set(all.flatMap(({ kinds }) => kinds))],
    criteria: all.flatMap(({ criteria }) => criteria),
    settings: all.flatMap(({ settings }) => settings),
    setup: all.flatMap(({ setup }) => setup),
    carry: all.flatMap(({ carry }) => carry),
    outputs: all.flatMap(({ outputs }) => outputs),
    notes: all.flatMap(({ notes }) => notes),
  };
}

/** The settings that exist, as paths, and those that an agent could add, as they were given. */
function splitSettings(root: string, settings: string[]): { present: string[]; absent: string[] } {
  const found = [...new Set(settings)].map((setting) => ({
    setting,
    paths: globSync(setting.includes("*") ? setting : escapePath(setting), {
      cwd: root,
      dot: true,
      expandDirectories: false,
    }),
  }));
  return {
    present: [...new Set(found.flatMap(({ paths }) => paths.sort()))],
    absent: found
      .filter(({ setting, paths }) => paths.length === 0 || isDynamicPattern(setting))
      .map(({ setting }) => setting),
  };
}
