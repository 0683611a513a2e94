import { type Chained, foldOrder, type Unchained } from "@mission-ledger/core/event";
import { embeddedLines } from "./embedded-lines.ts";
import { BadLine, type LineReader } from "./line.ts";
import { emptyTip, type Link, seqFromParents } from "./tip.ts";

export interface LinkedLine extends Link {
  type: string;
  text: string;
  /** Where it first came, counting from 1. */
  line: number;
}

/** Lines from any number of copies of a ledger, sorted out. */
export interface Salvage {
  /** Each valid event once, in fold order: a whole ledger. */
  kept: LinkedLine[];
  /** Valid lines with an ancestor that is missing, or a `seq` that their parents don't give. */
  orphans: LinkedLine[];
  /** Lines that can't be read. A whole event inside one is taken out of it, and counts as a line of its own. */
  bad: { text: string; line: number; why: BadLine }[];
}

export function salvage<Event extends Unchained>(lines: Iterable<string>, readLine: LineReader<Event>): Salvage {
  const result: Salvage = { kept: [], orphans: [], bad: [] };
  const valid = new Map<string, LinkedLine>();
  let line = 0;
  const take = (text: string): BadLine | undefined => {
    try {
      const event: Chained<Event> | undefined = readLine(text);
      if (!event || valid.has(event.hash)) return undefined;
      const { hash, prev, seq, id, type } = event;
      valid.set(hash, { hash, prev, seq, id, type, text: text.trim(), line });
      return undefined;
    } catch (why) {
      if (why instanceof BadLine) return why;
      throw why;
    }
  };
  for (const text of lines) {
    line += 1;
    const why = take(text);
    if (!why) continue;
    const inside = embeddedLines(text).map(take);
    result.bad.push({ text, line, why: inside.find((one) => one?.code === "upgrade") ?? why });
  }
  const seqs = new Map<string, number>();
  const noHeads = emptyTip();
  for (const link of [...valid.values()].sort(foldOrder)) {
    const fits = seqFromParents(noHeads, link, seqs) === link.seq;
    if (fits) seqs.set(link.hash, link.seq);
    (fits ? result.kept : result.orphans).push(link);
  }
  return result;
}
