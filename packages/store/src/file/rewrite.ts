import { fchmodSync, renameSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { ifExists, realDisk, syncFolder, withFile, writeAll } from "@mission-ledger/system/files";
import type { LedgerFile } from "./ledger-file.ts";
import { readLines, START } from "./lines.ts";

const LINES_PER_WRITE = 1000;

/** Every line of a file but a torn last one, or none if there is no file. */
export function linesOf(path: string): string[] {
  return contentsOf(path).lines;
}

export function contentsOf(path: string): { lines: string[]; isTorn: boolean } {
  const lines: string[] = [];
  const stopsShort = (fd: number): boolean => {
    const { size } = realDisk.fstatSync(fd);
    return readLines(realDisk, fd, START, size, (line) => lines.push(line)).offset < size;
  };
  return { lines, isTorn: ifExists(() => withFile(realDisk, path, "r", stopsShort)) ?? false };
}

/** Puts other lines in a ledger's place, durably and all at once. The caller holds the lock. */
export function rewrite(file: LedgerFile, lines: string[]): void {
  const draft = file.local.place(`${basename(file.path)}.rewrite`);
  withFile(realDisk, draft, "w", (fd) => {
    for (let from = 0; from < lines.length; from += LINES_PER_WRITE) {
      writeAll(realDisk, fd, Buffer.from(`${lines.slice(from, from + LINES_PER_WRITE).join("\n")}\n`));
    }
    ifExists(() => fchmodSync(fd, statSync(file.path).mode));
    realDisk.fsyncSync(fd);
  });
  renameSync(draft, file.path);
  syncFolder(realDisk, dirname(file.path));
}
