import { showTime } from "../values.ts";
import { hanging, type Screen, wrapped } from "./layout.ts";

/** An event as a view cites it. The `quote` is somebody's own words. */
export interface Citation {
  seq: number;
  ts: string;
  text: string;
  details?: string[];
  quote?: string | undefined;
}

export function citedLines({ seq, ts, text, details = [], quote = "" }: Citation, { width, paint }: Screen): string[] {
  const margin = `${String(seq).padStart(4)} ${showTime(ts).slice("2027-".length)}  `;
  const room = width - margin.length;
  return hanging(paint("faint", margin), margin.length, [
    ...[text, ...details].flatMap((one) => wrapped(one, room)),
    ...wrapped(quote, room - 2).map((line) => `${paint("faint", "│")} ${line}`),
  ]);
}
