// The one way in to a mission with files, for programs and for the CLI. Each part is loaded when it is first used, so
// that `mission tick` starts without schemas, YAML or a chart library.

import type { DryRun, DryRunOptions } from "@mission-ledger/authoring/dry-run/dry-run";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { RefusalError } from "@mission-ledger/core/problem";
import type { Command, CommandType } from "@mission-ledger/core/schema/commands";
import type { Executed } from "@mission-ledger/engine/execute";
import type { Source } from "@mission-ledger/engine/source";
import { type MissionViews, viewsOf } from "@mission-ledger/engine/views";
import { watchOf } from "@mission-ledger/engine/watching";
import type { NextStep, Watch } from "@mission-ledger/engine/workspace";
import { missionRoot } from "@mission-ledger/git/own-files";
import { ownRoot } from "@mission-ledger/project/home/find";
import type { Home } from "@mission-ledger/project/home/home";
import type { Repaired } from "@mission-ledger/project/repair/repair";
import type { Verified } from "@mission-ledger/project/repair/verify";
import type { Step } from "@mission-ledger/tick/step";
import type { Folder, Steer } from "./folder.ts";
import type { Briefing } from "./read/brief.ts";
import type { Listed } from "./read/list.ts";
import { folderSource } from "./read/source.ts";
import type { RunFolderOptions } from "./run-folder.ts";
import { type HandOutOptions, handOut } from "./step/hand-out.ts";

/** What the CLI reads of a mission, in a folder or in a database. */
export interface Reader extends MissionViews {
  audit: Folder["audit"];
  source: Source;
  /** Absent for a database, where there is no mission file, git history or check output. */
  home: Home | undefined;
  handOut(options: HandOutOptions): Promise<Step>;
  briefing(sprint: string | undefined): Promise<Briefing>;
  verify(): Promise<Verified>;
}

/** A `Folder`, with what only the CLI needs. That is kept out of the public type, which would freeze it. */
export interface CommandFolder extends Folder, Omit<Reader, keyof Folder> {
  home: Home;
  /** This one, or with no mission under way the newest archive, which is what a pull request holds after `finish`. */
  orNewestArchive(): Promise<CommandFolder>;
  /** As `execute`, but it throws a refusal. */
  append(command: Command): Promise<LedgerEvent[]>;
  /** As `run`, with the state beside each step. */
  runWatched(watch: Watch, options: RunFolderOptions): Promise<NextStep>;
  runOneSprint(watch: Watch, command: string[]): Promise<LedgerEvent[]>;
  dryRun(watch: Watch, options?: DryRunOptions): Promise<DryRun>;
  repair(dropBy: string | undefined): Promise<Repaired>;
  list(): Promise<Listed[]>;
}

/** `checks` is where a recheck measures. */
export function readerOf(source: Source, home: Home | undefined, checks: Home): Reader {
  return {
    ...viewsOf(source),
    source,
    home,
    async audit({ recheck, ...watching } = {}): ReturnType<Folder["audit"]> {
      const { readAudit } = await import("@mission-ledger/engine/read-audit");
      const again = recheck ? (await import("./assess/recheck.ts")).recheck : undefined;
      return readAudit(source, again && ((events) => again(checks, events, watchOf(watching))));
    },
    handOut: async (options) => handOut(source, home?.requireLive(), options),
    briefing: async (sprint) => (await import("./read/brief.ts")).readBrief(source, home, sprint),
    verify: async () =>
      (await import("@mission-ledger/project/repair/verify")).verify(source.store, home?.archive ? undefined : home),
  };
}

/** `cwd` is where the caller is, which may be below the mission's folder or in another checkout. */
export function folderAt(opened: Home, cwd: string): CommandFolder {
  const reader = readerOf(folderSource(opened), opened, opened);
  const live = (): Home => opened.requireLive();
  const append = async (command: Command): Promise<LedgerEvent[]> => {
    // These need no approval, and must not start a ledger in whatever folder they are given in.
    if (["stop", "emit"].includes(command?.type) && missionRoot(live().root) === undefined)
      await live().approvedState();
    return live().execute(command);
  };
  const steer = <Type extends CommandType>(type: Type): Steer<Type> => {
    return (fields) => append({ ...fields, type } as Command);
  };
  const newest = async (): Promise<Home | undefined> =>
    opened.hasOwnLedger && ownRoot(opened.root) === undefined
      ? (await import("@mission-ledger/project/home/newest")).newestArchive(opened)
      : undefined;
  const folder: CommandFolder = {
    ...reader,
    home: opened,
    directory: opened.missionFolder,
    approve: async (options) => (await import("@mission-ledger/project/approve/approve")).approveFile(live(), options),
    async run(options = {}): Promise<Step> {
      const { step } = await folder.runWatched(watchOf(options), options);
      await options.onStep?.(step);
      return structuredClone(step);
    },
    hint: steer("hint"),
    clearHints: steer("clearHints"),
    skip: steer("skipGap"),
    lift: steer("lift"),
    stop: steer("stop"),
    resume: steer("resume"),
    accept: steer("accept"),
    reject: async (fields) => [
      ...(await steer("reject")(fields)),
      ...(await (await import("./night/run.ts")).takeBackOnce(live())),
    ],
    finish: async (options) => (await import("./finish/finish.ts")).finish(live(), cwd, options),
    reopen: async (options) => (await import("./finish/reopen.ts")).reopen(opened, cwd, options?.name),
    async audit(options): ReturnType<Folder["audit"]> {
      const archive = await newest();
      return (archive ? folderAt(archive, cwd) : reader).audit(options);
    },
    async report(options): Promise<string> {
      const archive = await newest();
      return (archive ? folderAt(archive, cwd) : reader).report(options);
    },
    tick: async (options) => structuredClone(await handOut(reader.source, undefined, { ...options })),
    async assess({ results, ...watching } = {}): Promise<LedgerEvent[]> {
      const { assess, assessSupplied } = await import("./assess/assess.ts");
      return results === undefined ? assess(live(), watchOf(watching)) : assessSupplied(live(), results);
    },
    brief: async (sprint) => (await reader.briefing(sprint)).brief,
    execute: (command) => append(command).then((events): Executed => ({ ok: true, events }), asRefusal),
    state: async () => structuredClone(await opened.ledger.state()),

    orNewestArchive: async () => folderAt((await newest()) ?? opened, cwd),
    append,
    runWatched: async (watch, options) => (await import("./run-folder.ts")).runFolder(live(), watch, options),
    runOneSprint: async (watch, command) => (await import("./night/run.ts")).runOneSprint(live(), watch, command),
    dryRun: async (watch, options) =>
      (await import("@mission-ledger/authoring/dry-run/dry-run")).dryRun(live(), watch, options),
    repair: async (dropBy) => (await import("@mission-ledger/project/repair/repair")).repair(live(), dropBy),
    list: async () => (await import("./read/list.ts")).listNear(opened),
  };
  return folder;
}

function asRefusal(error: unknown): Executed {
  if (error instanceof RefusalError) return { ok: false, problems: error.problems };
  throw error;
}
