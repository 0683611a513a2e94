import type { Command } from "@mission-ledger/core/schema/commands";
import { initialState, type MissionState } from "@mission-ledger/core/state";
import { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import type { Observed } from "@mission-ledger/tick/observed";
import type { Step } from "@mission-ledger/tick/step";
import { tick } from "@mission-ledger/tick/tick";
import { brief } from "./brief.ts";
import { type Executed, execute } from "./execute.ts";
import { type Agent, type Measure, type MissionFolder, partsOf } from "./functions.ts";
import { withLoop } from "./loop.ts";
import { ledgerSource } from "./source.ts";
import { type MissionViews, viewsOf } from "./views.ts";
import { type Watching, watchOf } from "./watching.ts";

/** Few enough to replay in a few milliseconds, and enough that saving adds nothing noticeable to an append. */
const EVENTS_PER_SNAPSHOT = 250;

/** Where a mission's ledger is, and optionally its clock. */
export interface MissionOptions {
  /** Such as `fileStore(".mission/ledger.jsonl")`. */
  store: Store;
  /** Defaults to the system's clock. */
  now?: (() => Date) | undefined;
}

/** The two things that only the caller can do, and ways to watch and to stop. */
export interface RunOptions extends Watching {
  measure: Measure;
  agent: Agent;
}

/** A run in a mission's folder, which measures, pins, commits and rolls back as `mission run` does. */
export interface FolderRunOptions extends Watching {
  workspace: MissionFolder;
  /** In place of the agents that the mission names. */
  agent?: Agent | undefined;
}

/** One mission. Each call sees whatever other writers have appended. */
export interface Mission extends MissionViews {
  /** The next step. It appends nothing. */
  tick(observed?: Partial<Observed>): Promise<Step>;
  /** Decides a command and appends its events. A refusal is a value; only an I/O failure throws. */
  execute(command: Command): Promise<Executed>;
  /** What an agent needs to know for the open sprint, or else for the next. With several open, name one by its id. */
  brief(sprint?: string): Promise<string>;
  /** Follows `tick` until DONE or BLOCKED, or until `signal` aborts, and resolves to the step at which it ended. */
  run(options: RunOptions | FolderRunOptions): Promise<Step>;
  /** A copy of the state. Throws a `RefusalError` if the ledger is damaged. */
  state(): Promise<MissionState>;
}

/** Opens the mission in a store. An empty store is a mission that waits for its first `approve`. */
export async function openMission({ store, now: clock = (): Date => new Date() }: MissionOptions): Promise<Mission> {
  const ledger = missionLedger(store, EVENTS_PER_SNAPSHOT);
  const now = isoClock(clock);
  const root = store instanceof MovableLedger ? store.root : undefined;
  const mission: Mission = {
    ...viewsOf(ledgerSource(store, ledger, now)),
    tick: (observed = {}) =>
      ledger.look((read) => {
        const seen = Object.assign({}, observed, { now: observed.now ?? now() });
        // A step can share arrays with the state, but only a BLOCKED one has any.
        const step = "code" in read ? tick(initialState(), { ...seen, damage: read }) : tick(read.value, seen);
        return step.action === "BLOCKED" ? structuredClone(step) : step;
      }),
    execute: (command) => execute(ledger, command, { now, root }),
    brief: async (sprint) =>
      brief(await ledger.state(), { now: now(), sprint: typeof sprint === "string" ? sprint : undefined }),
    async run(options: RunOptions | FolderRunOptions): Promise<Step> {
      const { step } = await withLoop(
        { store, ledger, now, isWholeRun: true, ...watchOf(options), ...partsOf(options) },
        async (loop) => {
          await loop.prepare();
          return loop.follow();
        },
      );
      await options.onStep?.(step);
      return structuredClone(step);
    },
    state: async () => structuredClone(await ledger.state()),
  };
  await ledger.read();
  return mission;
}

/** Several steps can fall in one millisecond, and writing out a date is slow. */
function isoClock(clock: () => Date): () => string {
  let last = { ms: Number.NaN, text: "" };
  return () => {
    const date = clock();
    if (date.getTime() !== last.ms) last = { ms: date.getTime(), text: date.toISOString() };
    return last.text;
  };
}
