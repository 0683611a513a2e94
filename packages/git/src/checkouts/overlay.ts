import { appendFileSync, cpSync, lstatSync, mkdirSync, readFileSync, type Stats, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { foldersAbove } from "@mission-ledger/system/paths";
import { remove } from "@mission-ledger/system/untrusted";

const RECORD = "record.jsonl";

/** One path that was changed. What was there before is saved under the number of its line. */
interface Change {
  path: string;
  /** In base64. Absent if the path was emptied. */
  content?: string | undefined;
  keepsEdits: boolean;
}

/**
 * Files that an agent finds in its checkout, or doesn't, in place of what is really there. Each change is recorded
 * before it is made, so a later run can undo it after a crash. Paths are from the top of the checkout.
 */
export class Overlay {
  readonly #top: string;
  readonly #folder: string;
  #changes = 0;

  constructor(top: string) {
    this.#top = top;
    this.#folder = join(top, "../../overlay");
  }

  /** For a checkout that has been reset since. */
  forget(): void {
    remove(this.#folder);
    this.#changes = 0;
  }

  /** With no content, it hides the path. What the agent writes there is dropped, unless it `keepsEdits`. */
  put(path: string, content: Uint8Array | string | undefined, { mode = 0o644, keepsEdits = false } = {}): void {
    if (!this.#isReachable(path)) return;
    const place = join(this.#top, path);
    const written = content === undefined ? undefined : Buffer.from(content).toString("base64");
    const change: Change = { path, content: written, keepsEdits };
    mkdirSync(this.#folder, { recursive: true });
    const isNew = this.#look(path) === undefined;
    if (!isNew) copy(place, join(this.#folder, String(this.#changes)));
    appendFileSync(join(this.#folder, RECORD), `${JSON.stringify(change)}\n`);
    this.#changes += 1;
    remove(place);
    if (content === undefined) return;
    mkdirSync(dirname(place), { recursive: true });
    writeFileSync(place, content, { mode });
    // So that the agent's `git add` and `git clean` pass it by.
    if (isNew) appendFileSync(join(this.#top, ".git/info/exclude"), `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`);
  }

  /** Puts back what was there. The agent must have ended. Gives the files at which that drops an edit. */
  undo(): string[] {
    const dropped = new Map<string, boolean>();
    const lines = ifExists(() => readFileSync(join(this.#folder, RECORD), "utf8").split("\n")) ?? [];
    const changes: Change[] = lines.slice(0, -1).map((line) => JSON.parse(line));
    for (const [number, change] of [...changes.entries()].reverse()) {
      if (!this.#isReachable(change.path) || (change.keepsEdits && this.#wasEdited(change))) continue;
      const [saved, place] = [join(this.#folder, String(number)), join(this.#top, change.path)];
      if (!dropped.has(change.path))
        dropped.set(change.path, this.#look(change.path)?.isFile() === true && this.#wasEdited(change));
      remove(place);
      if (ifExists(() => lstatSync(saved))) copy(saved, place);
    }
    this.forget();
    return [...dropped.keys()].filter((path) => dropped.get(path));
  }

  #wasEdited({ path, content }: Change): boolean {
    const stats = this.#look(path);
    if (!stats?.isFile()) return stats !== undefined || content !== undefined;
    if (stats.size !== Buffer.byteLength(content ?? "", "base64")) return true;
    return readFileSync(join(this.#top, path), "base64") !== content;
  }

  /** A link where a folder should be could lead anywhere. */
  #isReachable(path: string): boolean {
    const above = foldersAbove(path);
    return this.#look("")?.isDirectory() === true && above.every((one) => this.#look(one)?.isDirectory() !== false);
  }

  #look(path: string): Stats | undefined {
    return ifExists(() => lstatSync(join(this.#top, path)));
  }
}

function copy(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}
