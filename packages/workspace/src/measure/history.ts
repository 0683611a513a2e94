import { hash } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { MissionEvent } from "@mission-ledger/core/event";
import { askGit, nulSeparated } from "@mission-ledger/system/git";
import type { Home } from "../home.ts";

/** Enough for the tip, the baseline and the candidates in between. */
const MOST_KEPT = 32;
const THE_MISSIONS_OWN = /[\t/](?:\.mission\/|mission\.yaml$)/;

/** What earlier measurements found on one subject, kept under `local/`. The least recently used is dropped. */
export class Memory<Value> {
  readonly #local: Home["local"];
  readonly #folder: string;

  constructor({ local }: Home, subject: unknown[]) {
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
export interface Repository {
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

/** Names a commit's or a tree's files, so that a commit of the ledger changes nothing. Undefined if git lacks it. */
export async function codeOf({ cwd, env }: Repository, tree: string): Promise<string | undefined> {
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
}

/** A baseline that a program set names no commit, so its first report's stands in. */
export function startsOf({ ledger }: Home): Promise<Starts> {
  return ledger.history<Starts>({
    start: () => ({}),
    add(starts: Starts, event: MissionEvent): void {
      if (event.type === "baseline.set") starts.baseline = event.data.commit;
      if (event.type === "state.assessed") starts.baseline ??= event.data.commit;
      starts.mission ??= starts.baseline;
    },
  });
}
