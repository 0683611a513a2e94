import { installedAgents, KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { refuseIfMissionExists, writeMissionFile } from "@mission-ledger/project/mission-file/write";
import { withFinalReview } from "./final-review.ts";
import { surveyProject } from "./project.ts";

/** A mission in these words alone asks for nothing that the proposed checks don't measure. */
const ABOUT_THE_CHECKS =
  /^(?:(?:make|get|keep|fix|turn|the|all|every|our|my|and|to|it|again|no|zero|unit|ci|tests?|suite|checks?|builds?|lint(?:er)?|types?|errors?|warnings?|pass(?:es|ing)?|green|clean|failing|failures?|broken|red|everything)\b\W*)+$/i;
const UNSTATED = "Say here what must be true when the work is done.";
const NO_CHECKS = "No checks were found here. Add a criterion with a command that fails until the work is done.";

export interface Initialised extends Pick<WrittenMission, "mission" | "criteria"> {
  path: string;
  /** The kinds of project that were recognised. */
  kinds: string[];
  setup: string | null;
  carry: string[];
  protect: string[];
  agent: string | null;
  /** What a person should see to before the first run. */
  notes: string[];
}

export interface Proposed extends Pick<Initialised, "kinds" | "notes"> {
  mission: WrittenMission;
}

/** The project's own checks, the first agent that is installed, and a budget to suit it. It runs nothing. */
export async function propose(folder: string): Promise<Proposed> {
  const { kinds, notes, ...project } = await surveyProject(folder);
  const [first] = installedAgents();
  const mission: WrittenMission = {
    mission: project.criteria.length > 0 ? "Get every check passing, without weakening any" : UNSTATED,
    ...project,
    constraints: ["Fix the cause. Don't skip, weaken or special-case a test or a check."],
    agent: first?.agent,
    budget: { sprints: 30, ...(first?.reportsCost && { usd: 20 }) },
  };
  return { mission, kinds, notes };
}

/** Writes a mission in `root`, for the project as it is installed in `folder`. Throws a `RefusalError`. */
export async function initMission(root: string, given: string | undefined, folder = root): Promise<Initialised> {
  refuseIfMissionExists(root);
  const text = given?.trim() || undefined;
  const { mission, kinds, notes } = await propose(folder);
  const hasChecks = mission.criteria.length > 0;
  // Checks that pass already would call any mission done before it began.
  const needsReview = !hasChecks || (text !== undefined && !ABOUT_THE_CHECKS.test(text));
  const review: Criterion[] = needsReview ? [{ id: "mission", review: text ?? UNSTATED }] : [];
  return writeProposal(root, {
    mission: { ...mission, mission: text ?? mission.mission, criteria: [...mission.criteria, ...review] },
    kinds,
    notes: [...(hasChecks ? [] : [NO_CHECKS]), ...notes],
  });
}

export function writeProposal(root: string, { mission, kinds, notes }: Proposed): Initialised {
  const written = withFinalReview(mission);
  const noAgent = `None of ${KNOWN_AGENTS.map(({ name }) => name).join(", ")} is on the PATH. Install one and name it as the agent, or give any shell command.`;
  return {
    path: writeMissionFile(root, written),
    kinds,
    ...summaryOf(written),
    notes: [...notes, ...(written.agent ? [] : [noAgent])],
  };
}

export function summaryOf(written: WrittenMission): Omit<Initialised, "path" | "kinds" | "notes"> {
  const { mission, setup = null, carry = [], criteria, protect = [], agent } = written;
  const known = KNOWN_AGENTS.find((one) => agent !== undefined && one.agent === agent);
  return {
    mission,
    setup,
    carry,
    criteria,
    protect: protect.flatMap((entry) => (typeof entry !== "string" ? entry.path : /^[{!]/.test(entry) ? [] : entry)),
    agent: known?.name ?? (typeof agent === "object" ? JSON.stringify(agent) : (agent ?? null)),
  };
}
