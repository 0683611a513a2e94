import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execute } from "@mission-ledger/engine/execute";
import { realDisk } from "@mission-ledger/system/files";
import { LEDGER } from "../../../test/support/ledger-lines.ts";
import { scratch } from "../../../test/support/project.ts";
import { LedgerFile } from "../src/file/ledger-file.ts";
import { missionLedger } from "../src/mission-ledger.ts";

/** A ledger file in a new folder. Each `open` is like a new process, and `disk` replaces some of its calls. */
export function onDisk(content) {
  const path = join(scratch(), LEDGER);
  mkdirSync(dirname(path));
  const write = (text) => writeFileSync(path, text);
  if (content !== undefined) write(content);
  const open = (disk = {}) => missionLedger(new LedgerFile(path, { disk: { ...realDisk, ...disk } }));
  return {
    path,
    write,
    open,
    text: () => readFileSync(path, "utf8"),
    local: (name) => join(dirname(path), "local", name),
    run: (command, ledger = open()) => execute(ledger, command, { now: () => new Date().toISOString() }),
  };
}

/** What a read comes to, apart from the cursor. */
export async function outcome(ledger) {
  const read = await ledger.read();
  return "code" in read ? read : { state: read.value, events: read.tip.events, heads: headsOf(read.tip) };
}

function headsOf({ last, otherHeads }) {
  return [...(last ? [[last.hash, last.seq]] : []), ...otherHeads].sort();
}
