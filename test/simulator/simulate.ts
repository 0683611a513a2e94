import { deepEqual, ok } from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync, statSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Branch, stateOf } from "./branch.ts";
import { Cast } from "./cast.ts";
import { union } from "./honest.ts";
import { Random } from "./random.ts";

export const FAULTS = ["crash", "short-write", "full-disk", "failed-fsync"];

/** Runs `work` in a new folder. What it throws gains the seed. */
export async function seeded(seed, work) {
  const folder = mkdtempSync(join(tmpdir(), "mission-simulator-"));
  const random = new Random(seed);
  try {
    return await work({ folder, random, cast: new Cast(random, seed) });
  } catch (cause) {
    throw new Error(`Seed ${seed} fails (npm run simulate -- --seed ${seed}): ${cause.message}`, { cause });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One mission on three branches with three writers each, checked after every step. Counts what happened in `tally`. */
export function simulate(seed, { steps, tally = {}, ignores }) {
  return seeded(seed, async ({ folder, random, cast }) => {
    const count = (what) => {
      tally[what] = (tally[what] ?? 0) + 1;
    };
    const restart = (branch) => branch.writer(random.pick([0, 0, 5]));
    const branches = ["a", "b", "c"].map((name) => new Branch(join(folder, name), random, ignores));
    const writers = new Map(branches.map((branch) => [branch, [0, 1, 2].map(() => restart(branch))]));

    async function work(branch, writer, rival) {
      const { command, isStep } = cast.next(await writer.ledger.state());
      const kind = random.pick(FAULTS);
      const fault = random.chance(0.35) ? { kind, after: random.below(kind === "crash" ? 8 : 2) } : undefined;
      if (rival) {
        writer.beforeAppend = () => {
          count("race");
          return work(branch, rival);
        };
      }
      const result = await branch.attempt(cast, writer, command, fault);
      writer.beforeAppend = undefined;
      if (writer.struck) count(kind);
      if (result?.ok) for (const _ of result.events) count("acknowledged");
      ok(result || kind !== "short-write", "a short write failed the command");
      ok(rival || !isStep || result?.ok !== false, `tick's own command was refused: ${JSON.stringify(result)}`);
    }

    function cutPower(branch) {
      count("power-cut");
      branch.machine.cutPower();
      // Nothing under local/ is synced but what is saved there.
      for (const path of ["snapshot", "lock"].map((end) => join(branch.local, `ledger.jsonl.${end}`))) {
        if (existsSync(path) && random.chance(0.5)) truncateSync(path, random.below(statSync(path).size));
      }
      for (const writer of writers.get(branch)) writer.isDead = true;
    }

    async function merge(branch, other) {
      count("merge");
      const [ours, theirs] = [branch.contents().lines, other.contents().lines];
      const orders = [union(ours, theirs), union(theirs, ours), random.shuffled(union(ours, theirs))];
      const state = await stateOf(random.shuffled([...ours, ...theirs]));
      for (const lines of orders) deepEqual(await stateOf(lines), state);
      branch.put(random.pick(orders), random.pick(["\n", "\n", ""]));
      for (const hash of other.acknowledged) branch.acknowledged.add(hash);
    }

    /** The files change places under writers that keep their caches. */
    function switchBranches(branch, other) {
      count("switch");
      const [ours, theirs] = [branch.contents().lines, other.contents().lines];
      branch.put(theirs);
      other.put(ours);
      [branch.acknowledged, other.acknowledged] = [other.acknowledged, branch.acknowledged];
    }

    for (let step = 0; step < steps; step++) {
      const [branch, other] = random.shuffled(branches);
      const [writer, rival] = random.shuffled(writers.get(branch));
      if (random.chance(0.1)) await merge(branch, other);
      else if (random.chance(0.03)) switchBranches(branch, other);
      else if (random.chance(0.02)) rmSync(branch.local, { recursive: true, force: true });
      else await work(branch, writer, random.chance(0.2) ? rival : undefined);
      if (random.chance(writer.isDead ? 0.4 : 0.06)) cutPower(branch);
      if (branch.contents().torn.length > 0) count("torn-tail");
      const alive = writers.get(branch).map((one) => (one.isDead ? restart(branch) : one));
      writers.set(branch, alive);
      // Only one looks, so that the others fall behind.
      await branch.check([random.pick([...alive, restart(branch)])]);
    }
    for (const branch of branches) await branch.check([...writers.get(branch), restart(branch)]);
    return branches.map((branch) => branch.contents().lines);
  });
}
