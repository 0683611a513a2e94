import { isSame } from "@mission-ledger/core/same";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { testPatterns } from "@mission-ledger/measure/test-files";
import { unusedName } from "@mission-ledger/project/home/find";
import picomatch from "picomatch";
import { escapePath } from "tinyglobby";

// A draft only adds to the mission that `init` or the person wrote. What agents may reach, who judges, what lands and
// what may be spent are not a planner's to say, and it can't replace a check or unprotect a file.

type Protect = NonNullable<WrittenMission["protect"]>;

/** `tests` are the new files that the draft's criteria rest on. With `isAdding`, the starter's criteria stay first. */
export function mergeDraft(
  starter: WrittenMission,
  draft: WrittenMission,
  { tests, isAdding }: { tests: string[]; isAdding: boolean },
): WrittenMission {
  const { sprintTimeout, parallel } = draft.policy ?? {};
  const hasPolicy = (sprintTimeout ?? parallel) !== undefined;
  const both = (key: "constraints" | "context"): string[] | undefined =>
    (starter[key] ?? draft[key]) && [...new Set([...(starter[key] ?? []), ...(draft[key] ?? [])])];
  return {
    ...starter,
    ...(!isAdding && {
      mission: draft.mission,
      setup: draft.setup ?? starter.setup,
      budget: tighter(starter.budget, draft.budget),
      ...(hasPolicy && { policy: { sprintTimeout, parallel, ...starter.policy } }),
    }),
    criteria: mergeCriteria(starter.criteria, draft.criteria, isAdding),
    protect: mergeProtect(starter.protect ?? [], draft.protect ?? [], tests),
    constraints: both("constraints"),
    context: both("context"),
  };
}

/** The keys that the draft set in vain. */
export function ignoredKeys(draft: WrittenMission, merged: WrittenMission): string[] {
  const taken = ["$schema", "version", "mission", "criteria", "protect", "constraints", "context"];
  const isKept = (asked: unknown, got: unknown): boolean =>
    typeof asked === "object" && asked !== null && typeof got === "object" && got !== null
      ? Object.entries(asked).every(([key, value]) => isSame(value, (got as Record<string, unknown>)[key]))
      : asked === got;
  return Object.entries(draft).flatMap(([key, value]) =>
    taken.includes(key) || isKept(value, merged[key as keyof WrittenMission]) ? [] : key,
  );
}

function mergeCriteria(own: Criterion[], drafted: Criterion[], isAdding: boolean): Criterion[] {
  const isTwin = (one: Criterion, other: Criterion): boolean =>
    (["check", "measure", "count", "extract", "json", "target", "judge", "review"] as const).every(
      (key) => one[key] === other[key],
    );
  const twins = new Map(drafted.map((one) => [one, own.find((other) => isTwin(one, other))]));
  const taken = [...own, ...drafted].map(({ id }) => id);
  const ids = new Map<string, string>();
  for (const [{ id }, twin] of twins) {
    const isClash = own.some((other) => other.id === id);
    ids.set(id, twin?.id ?? (isClash ? unusedName(id, [...taken, ...ids.values()]) : id));
  }
  const added = new Map<string, Criterion>();
  for (const [one, twin] of twins) {
    const { title, description, confirm } = one;
    const id = ids.get(one.id) ?? one.id;
    const after = Array.isArray(one.after) ? one.after.map((other) => ids.get(other) ?? other) : one.after;
    // It may describe one of the project's own checks, or have it run more often.
    if (!twin) added.set(id, { ...one, id, after });
    else if (!isAdding) added.set(id, { title, confirm, ...twin, description: description ?? twin.description, after });
  }
  // The project's suite now fails on the new tests too. Worked on first, it would be the whole job in one sprint.
  return isAdding ? [...own, ...added.values()] : [...added.values(), ...own.filter(({ id }) => !added.has(id))];
}

/** Where entries overlap the strictest decides, so only a `!` could loosen one. */
function mergeProtect(own: Protect, drafted: Protect, tests: string[]): Protect {
  const protect = [...own];
  const asTest = (path: string): Protect[number] =>
    testPatterns([path]).length > 0 ? { path: escapePath(path), allowEdits: true } : escapePath(path);
  for (const entry of drafted) {
    const path = pathOf(entry).replace(/^\.\//, "");
    if (!path.startsWith("!") && !isProtected(protect, path)) protect.push(tests.includes(path) ? asTest(path) : entry);
  }
  for (const path of tests) if (!isProtected(protect, path)) protect.push(asTest(path));
  return protect;
}

export function isProtected(protect: Protect, path: string): boolean {
  const covers = (pattern: string): boolean =>
    pattern === path || picomatch.isMatch(path.replace(/\/$/, ""), [pattern, `${pattern}/**`], { dot: true });
  const patterns = protect.map((entry) => pathOf(entry).replace(/^\.\/|\/$/g, "")).filter((one) => /[^!]/.test(one));
  const isPassedOver = patterns.some((one) => one.startsWith("!") && covers(one.slice(1)));
  return !isPassedOver && patterns.some((one) => !one.startsWith("!") && covers(one));
}

function pathOf(entry: Protect[number]): string {
  return typeof entry === "string" ? entry : entry.path;
}

/** The request may name a limit. */
function tighter(own: WrittenMission["budget"] = {}, drafted: WrittenMission["budget"] = {}): WrittenMission["budget"] {
  const least = (key: "sprints" | "usd" | "tokens"): number | undefined =>
    own[key] === undefined ? drafted[key] : Math.min(own[key], drafted[key] ?? own[key]);
  return {
    sprints: least("sprints"),
    usd: least("usd"),
    tokens: least("tokens"),
    deadline: own.deadline ?? drafted.deadline,
  };
}
