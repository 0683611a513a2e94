import { join } from "node:path";
import {
  type ApprovedState,
  type MissionFileFinding,
  missionProblem,
  unapprovedProblem,
} from "@mission-ledger/core/approval";
import type { LedgerEvent } from "@mission-ledger/core/event";
import { HUMAN_ONLY } from "@mission-ledger/core/human-only";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import type { Command } from "@mission-ledger/core/schema/commands";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import { ARCHIVE, LEDGER_FILE, LEDGER_PATH, LOCAL } from "@mission-ledger/git/own-files";
import type { Remote } from "@mission-ledger/git/remote";
import type { LedgerFile } from "@mission-ledger/store/file/ledger-file";
import { MovableLedger } from "@mission-ledger/store/file/live-ledger";
import { type MissionLedger, missionLedger } from "@mission-ledger/store/mission-ledger";
import type { Store } from "@mission-ledger/store/store";
import { checkoutOf, runFolderOf } from "@mission-ledger/system/git";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { findMissionFile } from "../mission-file/find.ts";
import { type MissionPlace, ownRoot } from "./find.ts";

/** In git's own folder: the ledger's last landed commit, once it is known to have been on this folder's branch. */
const HAD_LANDED = "had-landed";

export interface HomeOptions {
  /** Where the search for the root begins. */
  cwd: string;
  now: () => string;
  isAgent: boolean;
  idSeed?: string | undefined;
  /** Where the ledger is, if a program chose its store. */
  elsewhere?: { store: Store; ledger?: MissionLedger } | undefined;
  /** The git remote that holds the mission's branch. Without one, nothing is fetched or pushed. */
  remote?: string | undefined;
  /** The name of a finished mission in `cwd`'s archive, to read in place of its present one. */
  archive?: string | undefined;
  /** The agent's conversation that the command was run from. */
  via?: LedgerEvent["actor"]["via"];
}

/** A mission in a folder: its file, its ledger and its `local/`. */
export class Home {
  readonly root: string;
  /** Its name in the archive, if it is finished. */
  readonly archive: string | undefined;
  /** Where the mission file is: the root, or the archive. */
  readonly missionFolder: string;
  /** The folder's own ledger: at home, or in git's folder during a run. */
  readonly files: MovableLedger;
  readonly local: LocalFolder;
  readonly ledger: MissionLedger;
  readonly now: () => string;
  readonly isAgent: boolean;
  readonly idSeed: string | undefined;
  readonly store: Store;
  /** Whether `store` is `files`. If not, nothing of the ledger is written in the folder. */
  readonly hasOwnLedger: boolean;
  readonly remote: string | undefined;
  readonly #via: HomeOptions["via"];

  constructor({ cwd, now, isAgent, idSeed, via, elsewhere, archive, remote }: HomeOptions) {
    this.root = archive === undefined ? (ownRoot(cwd) ?? cwd) : cwd;
    this.archive = archive;
    this.missionFolder = archive === undefined ? this.root : join(this.root, ARCHIVE, archive);
    const local = new LocalFolder(join(this.root, LOCAL, ...(archive === undefined ? [] : ["archive", archive])));
    this.files = new MovableLedger(join(this.missionFolder, archive ? LEDGER_FILE : LEDGER_PATH), local);
    this.local = local;
    this.store = elsewhere?.store ?? this.files;
    this.hasOwnLedger =
      !archive && this.store instanceof MovableLedger && this.store.atHome.path === this.files.atHome.path;
    this.ledger = elsewhere?.ledger ?? missionLedger(this.store);
    this.now = now;
    this.isAgent = isAgent;
    this.idSeed = idSeed;
    this.remote = remote;
    this.#via = via;
  }

  /** Another mission, with its own ledger, for the same caller. */
  at({ root, archive }: MissionPlace): Home {
    return new Home({ cwd: root, archive, now: this.now, isAgent: this.isAgent, idSeed: this.idSeed, via: this.#via });
  }

  /** Throws a `RefusalError` for an archive, which is only read. */
  requireLive(): this {
    if (this.archive === undefined) return this;
    const message = `The mission ${this.archive} is finished, so it can only be read.`;
    throw new RefusalError(problem("archived", message, `mission reopen ${this.archive}`));
  }

  /** Refuses an agent before any other problem can hand it a hint. */
  requirePerson(): this {
    if (this.isAgent) throw new RefusalError(HUMAN_ONLY);
    return this;
  }

  /** The file that is the ledger at this moment. */
  get file(): LedgerFile {
    return this.files.current;
  }

  /** Whether only commits are measured, in private checkouts. If not, no sprint runs, and the steps by hand measure the folder as it is. */
  async usesCheckouts(mission: ApprovedMission | undefined): Promise<boolean> {
    return mission?.commit === true && (await checkoutOf(this.root)) !== undefined;
  }

  async missionFile(): Promise<MissionFileFinding> {
    // On another branch, the file is not this mission's.
    if (this.file !== this.files.atHome && (await this.#isOffBranch())) {
      const read = await this.ledger.read();
      if ("value" in read && read.value.approval) return { digest: read.value.approval.digest };
    }
    return findMissionFile(this.missionFolder, this.local);
  }

  async #isOffBranch(): Promise<boolean> {
    const { Repository } = await import("@mission-ledger/git/repository");
    return new Repository(this.root).isOffBranch();
  }

  /** Throws a `RefusalError` if the repository has no such remote. */
  async openRemote(): Promise<Remote | undefined> {
    if (this.remote === undefined || (await checkoutOf(this.root)) === undefined) return undefined;
    const { Repository } = await import("@mission-ledger/git/repository");
    return (await import("@mission-ledger/git/remote")).openRemote(new Repository(this.root), this.remote);
  }

  /** Makes the branch the same as the remote's, if there is one. Throws a `RefusalError` if it can't. */
  async catchUp(): Promise<void> {
    const obstacle = await (await this.openRemote())?.catchUp({ pushes: true });
    if (obstacle) throw new RefusalError(obstacle);
  }

  /** Why this folder can't go on with the ledger's work, if it can't. Git is asked once for each landed commit. */
  async branchProblem(state: ApprovedState): Promise<Problem | undefined> {
    const { landed } = state;
    const path = landed && runFolderOf(this.root);
    const folder = path && new LocalFolder(path);
    if (!landed || !folder || folder.read(HAD_LANDED) === landed.commit) return undefined;
    const found = await (await import("./diverged.ts")).divergedProblem(
      this.root,
      state,
      landed,
      await this.openRemote(),
    );
    try {
      if (!found) folder.replace(HAD_LANDED, landed.commit);
    } catch {
      // A checkout that can't be written is asked about again.
    }
    return found;
  }

  /** Throws a `RefusalError` unless the mission is approved. A later edit to its file is no obstacle. */
  async approvedState(): Promise<ApprovedState> {
    const [state, file] = [await this.ledger.state(), await this.missionFile()];
    const unready = missionProblem(state, file) ?? unapprovedProblem(state);
    if (unready) throw new RefusalError(unready);
    return state as ApprovedState;
  }

  /** Throws a `RefusalError` if the gate refuses. */
  async execute(command: Command, { agent = this.isAgent }: { agent?: boolean } = {}): Promise<LedgerEvent[]> {
    const { execute } = await import("@mission-ledger/engine/execute");
    const mission = await this.missionFile();
    const result = await execute(this.ledger, command, {
      now: this.now,
      idSeed: this.idSeed,
      via: this.#via,
      root: this.root,
      mission,
      agent,
    });
    if (!result.ok) throw new RefusalError(...result.problems);
    return result.events;
  }
}
