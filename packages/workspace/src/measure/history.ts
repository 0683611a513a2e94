import { hash } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { MissionEvent } from "@mission-ledger/core/event";
import { RefusalError } from "@mission-ledger/core/problem";
import type { ApprovedMission } from "@mission-ledger/core/schema/mission";
import type { Watch } from "@mission-ledger/engine/workspace";
import { askGit, gitTop, nulSeparated } from "@mission-ledger/system/git";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Home } from "../home.ts";
import type { MeasureContext } from "./site.ts";

/** Enough for the tip, the baseline and the candidates in between. */
const MOST_KEPT = 32;
const THE_MISSIONS_OWN = /[\t/](?:\.mission\/|mission\.yaml$)/;

/** What earlier measurements found on one subject, kept in files. The least recently used is dropped. */
export class Memory<Value> {
  readonly #local: LocalFolder;
  readonly #folder: string;

  constructor(local: LocalFolder, subject: unknown[]) {
    this.#local = local;
    this.#folder = join("measured", fileName(JSON.stringify(subject)));
  }

  get(key: string): Value | undefined {
    const name = join(this.#folder, fileName(key));
    try {
      const value: Value = JSON.parse(this.#local.read(name) ?? "");
      utimesSync(join(this.#local.path, name), new Date(), new Date());
      return value;
    } catch {
      // Missing, or cut short by a crash: it is measured again.
      return undefined;
    }
  }

  delete(key: string): void {
    rmSync(join(this.#local.path, this.#folder, fileName(key)), { force: true });
  }

  set(key: string, value: Value): void {
    this.#local.replace(join(this.#folder, fileName(key)), JSON.stringify(value));
    const folder = join(this.#local.path, this.#folder);
    const files = readdirSync(folder).map((name) => {
      const path = join(folder, name);
      return { path, used: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
    });
    for (const { path } of files.sort((one, other) => other.used - one.used).slice(MOST_KEPT))
      rmSync(path, { force: true });
  }
}

function fileName(key: string): string {
  return hash("sha256", key).slice(0, 24);
}

/** How to reach a repository. */
export interface GitAccess {
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

/** Names a commit's or a tree's files, so that a commit of the ledger changes nothing. Undefined if git lacks it. */
export async function codeOf({ cwd, env }: GitAccess, tree: string): Promise<string | undefined> {
  const listing = await askGit(cwd, ["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", tree], { env });
  if (listing === undefined) return undefined;
  const rows = nulSeparated(listing).filter((row) => !THE_MISSIONS_OWN.test(row));
  return hash("sha256", rows.join("\0"));
}

interface Starts {
  /** The commit at which the mission began. */
  mission?: string | undefined;
  /** The commit at which the newest baseline was set. */
  baseline?: string | undefined;
  /** The id of the mission's first baseline. */
  firstBaseline?: string | undefined;
}

/** A baseline that a program set names no commit, so its first report's stands in. */
export function startsOf({ ledger }: Home): Promise<Starts> {
  return ledger.history<Starts>({
    start: () => ({}),
    add(starts: Starts, event: MissionEvent): void {
      if (event.type === "baseline.set") starts.baseline = event.data.commit;
      if (event.type === "baseline.set") starts.firstBaseline ??= event.id;
      if (event.type === "state.assessed") starts.baseline ??= event.data.commit;
      starts.mission ??= starts.baseline;
    },
  });
}

/** For a measurement in the mission's own folder, which has no checkouts of its own to lend. */
export function checkOutFrom(
  { root }: Home,
  { setup, carry }: ApprovedMission,
  { signal, tell }: Watch,
): MeasureContext["checkOut"] {
  return async (commit, use) => {
    if (gitTop(root) === undefined) return;
    const { lendCheckout } = await import("../checkouts/cache.ts");
    await lendCheckout(root, { setup, carry, commit, signal, tell }, use).catch((error: unknown) => {
      if (!(error instanceof RefusalError)) throw error;
    });
  };
}
