import { installedAgents, KNOWN_AGENTS } from "@mission-ledger/agents/choose";
import type { AnyWrittenMission, WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { refuseIfMissionExists, writeMissionFile } from "../mission-file/write.ts";
import { surveyProject } from "./project.ts";

/** A mission in these words alone asks for nothing that the proposed checks don't measure. */
const ABOUT_THE_CHECKS =
  /^(?:(?:make|get|keep|fix|turn|the|all|every|our|my|and|to|it|again|no|zero|unit|ci|tests?|suite|checks?|builds?|lint(?:er)?|types?|errors?|warnings?|pass(?:es|ing)?|green|clean|failing|failures?|broken|red|everything)\b\W*)+$/i;
const UNSTATED = "Say here what must be true when the work is done.";
const NO_CHECKS = "No checks were found here. Add a criterion with a command that fails until the work is done.";

export interface Initialised extends Pick<AnyWrittenMission, "version" | "mission" | "criteria"> {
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

/** The rest of a mission that is proposed: the first agent that is installed, and a budget to suit it. */
export function proposedDefaults(): Pick<AnyWrittenMission, "version" | "constraints" | "agent" | "budget"> {
  const [first] = installedAgents();
  return {
    version: 2,
    constraints: ["Fix the cause. Don't skip, weaken or special-case a test or a check."],
    agent: first?.agent,
    budget: { sprints: 30, ...(first?.reportsCost && { usd: 20 }) },
  };
}

/** Writes a mission for the project in `root`. It runs nothing of the project's, and no agent. Throws a `RefusalError`. */
export async function initMission(root: string, given: string | undefined): Promise<Initialised> {
  refuseIfMissionExists(root);
  const text = given?.trim() || undefined;
  const { kinds, notes, ...project } = await surveyProject(root);
  const hasChecks = project.criteria.length > 0;
  // Checks that pass already would call any mission done before it began.
  const needsReview = !hasChecks || (text !== undefined && !ABOUT_THE_CHECKS.test(text));
  const review: WrittenCriterion[] = needsReview ? [{ id: "mission", review: text ?? UNSTATED }] : [];
  const mission = text ?? (hasChecks ? "Get every check passing, without weakening any" : UNSTATED);
  const criteria = [...project.criteria, ...review];
  const { agent, ...defaults } = proposedDefaults();
  const noAgent = `None of ${KNOWN_AGENTS.map(({ name }) => name).join(", ")} is on the PATH. Install one, and name it as the agent.`;
  return {
    path: writeMissionFile(root, { ...defaults, ...project, mission, criteria, agent }),
    kinds,
    version: defaults.version,
    mission,
    setup: project.setup ?? null,
    carry: project.carry ?? [],
    criteria,
    protect: project.protect.flatMap((entry) =>
      typeof entry !== "string" ? entry.path : entry.startsWith("{") ? [] : entry,
    ),
    agent: KNOWN_AGENTS.find((known) => agent !== undefined && known.agent === agent)?.name ?? null,
    notes: [...(hasChecks ? [] : [NO_CHECKS]), ...notes, ...(agent ? [] : [noAgent])],
  };
}
