import { hash } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { LocalFolder } from "@mission-ledger/system/local-folder";

/** Enough for the tip, the baseline and the candidates in between. */
const MOST_KEPT = 32;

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
