import { existsSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { installedAgents, KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { listed } from "@mission-ledger/core/words";
import { errorCode, folderWith } from "@mission-ledger/system/files";
import { checkoutOfSync, tryGitSync } from "@mission-ledger/system/git";
import { escapePath } from "tinyglobby";
import { parseMissionFile } from "../mission-file/parse.ts";
import { MISSION_FILE } from "../root.ts";
import { type Draft, draftText } from "./draft-text.ts";
import { type Merged, propose } from "./propose.ts";
import { splitSettings, testPatterns } from "./protect.ts";
import { isOnPath, Survey } from "./survey.ts";

const INSTALLED_SCHEMA = "node_modules/mission-ledger/mission.schema.json";
/** A mission in these words alone asks for nothing that the proposed checks don't measure. */
const ABOUT_THE_CHECKS =
  /^(?:(?:make|get|keep|fix|turn|the|all|every|our|my|and|to|it|again|no|zero|unit|ci|tests?|suite|checks?|builds?|lint(?:er)?|types?|errors?|warnings?|pass(?:es|ing)?|green|clean|failing|failures?|broken|red|everything)\b\W*)+$/i;
const UNSTATED = "Say here what must be true when the work is done.";

export interface Initialised extends Pick<Draft, "mission" | "criteria"> {
  path: string;
  /** The kinds of project that were recognised. */
  kinds: string[];
  protect: string[];
  agent: string | null;
  /** What a person should see to before the first run. */
  notes: string[];
}

/** Writes a mission for the project in `root`. It runs nothing of the project's, and no agent. Throws a `RefusalError`. */
export function initMission(root: string, text: string | undefined): Initialised {
  const existing = [MISSION_FILE, "mission.yml"].find((name) => existsSync(join(root, name)));
  if (existing) throw alreadyThere(existing);
  const survey = new Survey(root);
  const proposal = propose(survey);
  const draft = draftOf(survey, proposal, text?.trim() || undefined);
  const content = draftText(draft);
  const parsed = parseMissionFile(content);
  if ("errors" in parsed) throw new RefusalError(...parsed.errors.map((error) => problem("mission-invalid", error)));
  const path = join(root, MISSION_FILE);
  try {
    writeFileSync(path, content, { flag: "wx" });
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? alreadyThere(MISSION_FILE) : error;
  }
  const { mission, criteria, settings, tests, agent } = draft;
  const notes = [...proposal.notes, ...notesOn(root, proposal, draft)];
  return {
    path,
    kinds: proposal.kinds,
    mission,
    criteria,
    protect: [...settings, ...tests],
    agent: agent?.name ?? null,
    notes,
  };
}

function alreadyThere(name: string): RefusalError {
  return new RefusalError(
    problem(
      "mission-exists",
      `There is already a ${name} here, and it is left as it is. Edit it, or move it away to start again.`,
    ),
  );
}

function draftOf(survey: Survey, { criteria, settings }: Merged, text: string | undefined): Draft {
  const { root } = survey;
  const { present, absent } = splitSettings(root, settings);
  const tests = testPatterns(survey);
  // A pattern that matches nothing draws a warning at every approval, so this one includes a file that is there.
  const anchor = present[0] ?? survey.matching(/(?:^|\/)test_[\w-]*\.py$/)[0];
  const schemaFolder = folderWith(root, INSTALLED_SCHEMA);
  // Checks that pass already would call any mission done before it began.
  const needsReview = criteria.length === 0 || (text !== undefined && !ABOUT_THE_CHECKS.test(text));
  const review: WrittenCriterion[] = needsReview ? [{ id: "mission", review: text ?? UNSTATED }] : [];
  return {
    schema:
      schemaFolder &&
      relative(root, join(schemaFolder, INSTALLED_SCHEMA))
        .replaceAll(sep, "/")
        .replace(/^(?!\.)/, "./"),
    mission: text ?? (criteria.length > 0 ? "Get every check passing, without weakening any" : UNSTATED),
    criteria: [...criteria, ...review],
    settings: present.map((path) => escapePath(path)),
    newSettings: anchor && absent.length > 0 ? `{${[escapePath(anchor), ...absent].join(",")}}` : undefined,
    tests,
    agent: installedAgents().find(({ agent }) => typeof agent === "string"),
  };
}

function notesOn(root: string, { criteria, outputs }: Merged, { agent, tests }: Draft): string[] {
  const isInGit = checkoutOfSync(root) !== undefined;
  const unignored = isInGit ? outputs.filter((path) => !tryGitSync(root, ["check-ignore", "--quiet", path]).ok) : [];
  const programs = criteria.flatMap(
    ({ check, measure }) => /^(?:cd \S+ && )?([\w-]+) /.exec(check ?? measure ?? "")?.[1] ?? [],
  );
  const missing = [...new Set(programs)].filter((program) => !isOnPath(program));
  return [
    criteria.length === 0 &&
      "No checks were found here. Add a criterion with a command that fails until the work is done.",
    criteria.length > 0 && tests.length === 0 && "No test files were found, so none is protected.",
    missing.length > 0 && `Not on the PATH, though the checks need it: ${listed(missing)}.`,
    unignored.length > 0 &&
      `The checks write what git doesn't ignore: ${listed(unignored)}. Ignore or commit it before the first run.`,
    !isInGit && "This is not a git repository, so sprints will be neither committed nor undone.",
    !agent &&
      `None of ${KNOWN_AGENTS.map(({ name }) => name).join(", ")} is on the PATH. Install one, and name it as the agent.`,
  ].filter((note) => note !== false);
}
