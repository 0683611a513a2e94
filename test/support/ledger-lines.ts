import { createHash } from "node:crypto";
import stringify from "fast-json-stable-stringify";

export const LEDGER = ".mission/ledger.jsonl";

/** A line by the rule in docs/reference/ledger.md, made without the product's writer. */
export function sealed({ hash: _, ...event }) {
  const canonical = stringify(event);
  return `{"hash":"${createHash("sha256").update(canonical).digest("hex")}",${canonical.slice(1)}`;
}

/** The line of a user's event that follows `parent`, which is a line or undefined. */
export function lineAfter(parent, fields = {}) {
  const { hash, seq = 0 } = parent ? JSON.parse(parent) : {};
  return sealed({
    v: 1,
    id: `01K${String(seq + 1).padStart(23, "0")}`,
    seq: seq + 1,
    prev: hash ? [hash] : [],
    ts: "2027-01-04T03:12:09.114Z",
    actor: { role: "supervisor" },
    type: "x.note",
    data: {},
    ...fields,
  });
}

/** `lines`, and then one more for each of `data`. */
export function extended(lines, data) {
  const all = [...lines];
  for (const one of data) all.push(lineAfter(all.at(-1), { data: one }));
  return all;
}

export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");
