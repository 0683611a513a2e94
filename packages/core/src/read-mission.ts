import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import stringify from "fast-json-stable-stringify";
import { DEFAULT_CHECK_TIMEOUT, DEFAULT_POLICY, DEFAULT_SPRINTS } from "./defaults.ts";
import { type Fault, parseOrExplain } from "./schema/explain.ts";
import type { ApprovedMission, Criterion } from "./schema/mission.ts";
import { type WrittenCriterion, type WrittenMission, writtenMission } from "./schema/written-mission.ts";
import { readTarget, writeTarget } from "./target.ts";
import { readInstant } from "./time.ts";

export interface ReadMission {
  written: WrittenMission;
  mission: ApprovedMission;
  /** Of what was written, so that a later release's defaults don't undo an approval. */
  digest: string;
}

/** Checks a written mission and fills in its defaults. */
export function readMission(input: unknown): ReadMission | { faults: Fault[] } {
  const parsed = parseOrExplain(writtenMission, input);
  if ("faults" in parsed) return parsed;
  const faults = [...parsed.value.criteria.flatMap(criterionFaults), ...rollbackFaults(parsed.value)];
  if (faults.length > 0) return { faults };
  // Through JSON, so that a key set to undefined can't hide a default.
  const canonical = stringify(parsed.value);
  const written: WrittenMission = JSON.parse(canonical);
  return { written, mission: withDefaults(written), digest: bytesToHex(sha256(canonical)) };
}

function criterionFaults(criterion: WrittenCriterion, index: number, all: WrittenCriterion[]): Fault[] {
  const has = (key: keyof WrittenCriterion): boolean => criterion[key] !== undefined;
  const [kind, secondKind] = (["check", "measure", "review"] as const).filter(has);
  const findings: [key: string | undefined, wrong: boolean, message: string][] = [
    ["id", all.findIndex(({ id }) => id === criterion.id) < index, `repeats "${criterion.id}": each needs its own`],
    [secondKind, secondKind !== undefined, `can't stand beside ${kind}: use one of check, measure and review`],
    ["measure", has("measure") && !has("target"), 'needs a target beside it, such as target: "<= 70"'],
    ["target", has("target") && kind !== undefined && !has("measure"), `goes with measure, not with ${kind}`],
    ["count", has("count") && !has("measure"), "goes with measure"],
    [
      "count",
      !isPattern(criterion.count),
      "is not a regular expression. Put \\ before each ( [ * + or ? that you mean as text",
    ],
    ["step", has("step") && !has("target"), "goes with a target"],
  ];
  return findings
    .filter(([, wrong]) => wrong)
    .map(([key = "", , message]) => ({ path: ["criteria", index, key], message }));
}

function isPattern(source = ""): boolean {
  try {
    new RegExp(source);
    return true;
  } catch {
    return false;
  }
}

function rollbackFaults({ rollback, commit }: WrittenMission): Fault[] {
  return rollback && commit === false
    ? [{ path: ["rollback"], message: "reverts by a commit, so it needs commit: true" }]
    : [];
}

function withDefaults({ $schema: _forEditors, agent, budget, ...written }: WrittenMission): ApprovedMission {
  return {
    constraints: [],
    context: [],
    mode: "autonomous",
    commit: true,
    rollback: false,
    ...written,
    criteria: written.criteria.map(criterionWithDefaults),
    protect: (written.protect ?? []).map((entry) => ({
      allowNew: false,
      ...(typeof entry === "string" ? { path: entry } : entry),
    })),
    ...(agent && { agent: typeof agent === "string" ? agent : { args: [], ...agent } }),
    budget: {
      sprints: DEFAULT_SPRINTS,
      ...budget,
      ...(budget?.deadline && { deadline: readInstant(budget.deadline) }),
    },
    policy: { ...DEFAULT_POLICY, ...written.policy },
  };
}

function criterionWithDefaults(written: WrittenCriterion): Criterion {
  const target = readTarget(written.target);
  const runs = written.check !== undefined || written.measure !== undefined;
  return {
    ...(runs && { retries: 0, confirm: 1, timeout: DEFAULT_CHECK_TIMEOUT }),
    ...written,
    ...(target && { target: writeTarget(target) }),
  };
}
