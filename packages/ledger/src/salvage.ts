import { type Chained, foldOrder, type Unchained } from "@mission-ledger/core/event";
import { BadLine } from "./damage.ts";
import type { LineReader } from "./line.ts";
import { emptyTip, type Link, seqFromParents } from "./tip.ts";

export interface LinkedLine extends Link {
  text: string;
}

/** Lines from any number of copies of a ledger, sorted out. */
export interface Salvage {
  /** Each valid event once, in fold order: a whole ledger. */
  kept: LinkedLine[];
  /** Valid lines with an ancestor that is missing, or a `seq` that their parents don't give. */
  orphans: LinkedLine[];
  bad: { text: string; why: BadLine }[];
}

export function salvage<Event extends Unchained>(lines: Iterable<string>, readLine: LineReader<Event>): Salvage {
  const result: Salvage = { kept: [], orphans: [], bad: [] };
  const valid = new Map<string, LinkedLine>();
  for (const text of lines) {
    try {
      const event: Chained<Event> | undefined = readLine(text);
      if (!event || valid.has(event.hash)) continue;
      const { hash, prev, seq, id } = event;
      valid.set(hash, { hash, prev, seq, id, text: text.trim() });
    } catch (why) {
      if (!(why instanceof BadLine)) throw why;
      result.bad.push({ text, why });
    }
  }
  const seqs = new Map<string, number>();
  const noHeads = emptyTip();
  for (const line of [...valid.values()].sort(foldOrder)) {
    const fits = seqFromParents(noHeads, line, seqs) === line.seq;
    if (fits) seqs.set(line.hash, line.seq);
    (fits ? result.kept : result.orphans).push(line);
  }
  return result;
}
