import { appendFileSync, constants, copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LedgerFile, writeGitAttributes } from "@mission-ledger/store/file/ledger-file";
import { linesOf, rewrite } from "@mission-ledger/store/file/rewrite";
import { missionFormat } from "@mission-ledger/store/mission-format";
import { salvage } from "@mission-ledger/store/salvage";
import { ifExists } from "@mission-ledger/system/files";
import type { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Home } from "../home.ts";

const COPY = "ledger-copy.jsonl";
const AS_LEFT = "saved/ledger-as-an-agent-left-it.jsonl";

/** Keeps a copy of the ledger through a sprint, where git commands don't reach, and puts back what vanishes. */
export class LedgerGuard {
  readonly #home: Home;
  readonly #safe: LocalFolder;
  readonly #file: LedgerFile;
  /** How far the copy is known to match the ledger. */
  #cursor: string | undefined;

  constructor(home: Home, safe: LocalFolder) {
    this.#home = home;
    this.#safe = safe;
    this.#file = new LedgerFile(home.file.path);
  }

  async begin(): Promise<void> {
    const read = await this.#home.ledger.read();
    copyFileSync(this.#file.path, this.#safe.place(COPY), constants.COPYFILE_FICLONE);
    this.#cursor = "code" in read ? undefined : read.cursor;
  }

  /** Copies what others have appended meanwhile, such as a person's `stop`. Returns whether the ledger has only grown. */
  async follow(): Promise<boolean> {
    if (this.#cursor === undefined) return false;
    const lines: string[] = [];
    const cursor = await this.#file.read(this.#cursor, (line) => lines.push(line)).catch(() => null);
    if (cursor === null) return false;
    if (lines.length > 0) appendFileSync(this.#safe.place(COPY), `\n${lines.join("\n")}\n`);
    this.#cursor = cursor;
    return true;
  }

  /** Returns whether anything had to be put back or taken out. */
  async restore(): Promise<boolean> {
    const copy = join(this.#safe.path, COPY);
    if (!existsSync(copy)) return false;
    const isWhole = (await this.follow()) && !("code" in (await this.#home.ledger.read()));
    const wasMended = !isWhole && (await this.#file.whileLocked(() => this.#mend(copy)));
    writeGitAttributes(this.#file.path);
    return wasMended;
  }

  end(): void {
    rmSync(join(this.#safe.path, COPY), { force: true });
  }

  #mend(copy: string): boolean {
    const { readLine } = missionFormat;
    const present = linesOf(this.#file.path);
    const { kept, orphans, bad } = salvage([...linesOf(copy), ...present], readLine);
    const setAside = [...orphans, ...bad].map(({ text }) => text);
    const presentLines = new Set(present.map((line) => line.trim()));
    if (setAside.length === 0 && kept.every(({ text }) => presentLines.has(text))) return false;
    if (setAside.length > 0) this.#file.local.rescue("lines-from-a-sprint", Buffer.from(`${setAside.join("\n")}\n`));
    // Only the latest, so that an agent which does this every sprint can't fill the disk.
    ifExists(() => copyFileSync(this.#file.path, this.#file.local.place(AS_LEFT)));
    rewrite(
      this.#file,
      kept.map(({ text }) => text),
    );
    return true;
  }
}
