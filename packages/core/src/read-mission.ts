import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import stringify from "fast-json-stable-stringify";
import { DEFAULT_CHECK_TIMEOUT, DEFAULT_POLICY, DEFAULT_SPRINTS } from "./defaults.ts";
import { orderFaults } from "./order.ts";
import { type Fault, parseOrExplain } from "./schema/explain.ts";
import type { AgentSpec, ApprovedMission, Criterion } from "./schema/mission.ts";
import { MAX_CRITERIA } from "./schema/mission-limits.ts";
import { readTarget, writeTarget } from "./schema/target.ts";
import { readInstant } from "./schema/typed-time.ts";
import { type WrittenAgent, type WrittenMission, writtenMission } from "./schema/written-mission.ts";

/** `version` means nothing now. A higher one could only be a later release's. */
const LAST_VERSION = 2;
const JUNIT_TARGET = "== 0";
const NOT_A_PATTERN = "is not a regular expression. Put \\ before each ( [ * + or ? that you mean as text";

type Rule = [key: string | undefined, wrong: boolean, message: string];

export interface ReadMission {
  written: WrittenMission;
  mission: ApprovedMission;
  /** Of what was written, so that a later release's defaults don't undo an approval. */
  digest: string;
}

/** Checks a written mission and fills in its defaults. */
export function readMission(input: unknown): ReadMission | { faults: Fault[] } {
  // First, since a later version's keys would otherwise be reported as mistakes.
  const version = (input as { version?: unknown } | null | undefined)?.version;
  if (Number.isInteger(version) && Number(version) > LAST_VERSION) {
    const message = `is ${version}, which this release doesn't know. Leave the line out, or upgrade mission-ledger.`;
    return { faults: [{ path: ["version"], message, code: "upgrade" }] };
  }
  const parsed = parseOrExplain(writtenMission, input);
  if ("faults" in parsed) return parsed;
  const faults = [
    ...parsed.value.criteria.flatMap(criterionFaults),
    ...orderFaults(parsed.value.criteria),
    ...rollbackFaults(parsed.value),
  ];
  if (faults.length > 0) return { faults };
  // Through JSON, so that a key set to undefined can't hide a default.
  const canonical = stringify(parsed.value);
  const written: WrittenMission = JSON.parse(canonical);
  return { written, mission: withDefaults(written), digest: bytesToHex(sha256(canonical)) };
}

function criterionFaults(criterion: Criterion, index: number, all: Criterion[]): Fault[] {
  const has = (key: keyof Criterion): boolean => criterion[key] !== undefined;
  const [kind, secondKind] = (["check", "measure", "review", "judge"] as const).filter(has);
  const [reader, secondReader] = (["count", "extract", "json"] as const).filter(has);
  const target = readTarget(criterion.target);
  const isJunitTarget = has("junit") && target !== undefined && writeTarget(target) === JUNIT_TARGET;
  const findings: Rule[] = [
    ["id", all.findIndex(({ id }) => id === criterion.id) < index, `repeats "${criterion.id}": each needs its own`],
    [secondKind, secondKind !== undefined, `can't stand beside ${kind}: use one of check, measure, review and judge`],
    ["measure", has("measure") && !has("target"), 'needs a target beside it, such as target: "<= 70"'],
    [
      "target",
      has("target") && kind !== undefined && !has("measure") && !isJunitTarget,
      `goes with measure, not with ${kind}`,
    ],
    ...(["count", "extract", "json", "invalid"] as const).map(
      (key): Rule => [key, has(key) && !has("measure"), "goes with measure"],
    ),
    [secondReader, secondReader !== undefined, `can't stand beside ${reader}: use one of count, extract and json`],
    ...(["count", "extract", "invalid"] as const).map(
      (key): Rule => [key, groupsIn(criterion[key]) === undefined, NOT_A_PATTERN],
    ),
    [
      "extract",
      has("extract") && groupsIn(criterion.extract) === 0,
      "needs a group in ( ) around the number, such as 'Lines: ([\\d.]+)'",
    ],
    ["junit", has("junit") && !has("check"), "goes with check"],
    ["manual", has("manual") && !has("review"), "goes with review"],
    ["step", has("step") && !has("target") && !has("junit"), "goes with a target"],
  ];
  return findings
    .filter(([, wrong]) => wrong)
    .map(([key = "", , message]) => ({ path: ["criteria", index, key], message }));
}

/** Undefined if it is not a pattern. */
function groupsIn(source = ""): number | undefined {
  try {
    // The empty alternative matches at once, with every group unset.
    return (new RegExp(`|${new RegExp(source).source}`).exec("") ?? [""]).length - 1;
  } catch {
    return undefined;
  }
}

function rollbackFaults({ rollback, commit }: WrittenMission): Fault[] {
  return rollback && commit === false
    ? [{ path: ["rollback"], message: "reverts by a commit, so it needs commit: true" }]
    : [];
}

function withDefaults({
  $schema: _forEditors,
  version: _changesNothing,
  agent,
  judge,
  budget,
  sandbox = true,
  ...written
}: WrittenMission): ApprovedMission {
  return {
    constraints: [],
    context: [],
    mode: "autonomous",
    commit: true,
    rollback: written.commit !== false,
    ...written,
    criteria: written.criteria.map(criterionWithDefaults),
    protect: (written.protect ?? []).map((entry) => ({
      allowNew: false,
      ...(typeof entry === "string" ? { path: entry } : entry),
    })),
    ...(agent && agentKeys(agent)),
    ...(judge && { judge: agentWithDefaults(judge) }),
    ...(sandbox !== true && { sandbox }),
    budget: {
      sprints: DEFAULT_SPRINTS,
      ...budget,
      ...(budget?.deadline && { deadline: readInstant(budget.deadline) }),
    },
    policy: { ...defaultPolicy(written.policy?.parallel), ...written.policy },
  };
}

function defaultPolicy(parallel = 1): ApprovedMission["policy"] {
  // Slots stand idle at the end of each goal, so with several a goal takes every gap.
  return parallel > 1 ? { ...DEFAULT_POLICY, gapsPerGoal: MAX_CRITERIA } : DEFAULT_POLICY;
}

/** Programs read `agent` as one command or preset, so anything else goes under `agents`. */
function agentKeys(agent: WrittenAgent | WrittenAgent[]): Pick<ApprovedMission, "agent" | "agents"> {
  if (Array.isArray(agent)) return { agents: agent.map(agentWithDefaults) };
  const spec = agentWithDefaults(agent);
  return typeof spec === "object" && "acp" in spec ? { agents: [spec] } : { agent: spec };
}

export function agentWithDefaults(agent: WrittenAgent): AgentSpec {
  if (typeof agent === "string") return agent;
  return "acp" in agent ? { allow: [], ...agent } : { args: [], ...agent };
}

/** A mission that, once approved, is this one again. */
export function asWritten({ agents, ...mission }: ApprovedMission): WrittenMission {
  return { ...mission, ...(agents && { agent: agents }) } as WrittenMission;
}

function criterionWithDefaults(written: Criterion): Criterion {
  const target = readTarget(written.junit === undefined ? written.target : JUNIT_TARGET);
  const runs = written.check !== undefined || written.measure !== undefined;
  return {
    ...(runs && { retries: 0, confirm: 1, timeout: DEFAULT_CHECK_TIMEOUT }),
    ...written,
    ...(target && { target: writeTarget(target) }),
  };
}
