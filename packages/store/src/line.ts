import { hash as digest } from "node:crypto";
import { type Chained, isKnownFormat, isUsersOwn, type Unchained } from "@mission-ledger/core/event";
import { MAX_LINE_BYTES, nestsTooDeep } from "@mission-ledger/core/limits";
import { envelope } from "@mission-ledger/core/schema/envelope";
import { faultText, parseOrExplain } from "@mission-ledger/core/schema/explain";
import { cut } from "@mission-ledger/core/words";
import stringify from "fast-json-stable-stringify";
import * as z from "zod/mini";
import { Canonical, TOO_DEEP } from "./canonical.ts";
import type { Damage } from "./store.ts";

export const IN_UTF16 = "it is in UTF-16, and a ledger must be saved as UTF-8";

/** What is wrong with one line. */
export class BadLine extends Error {
  readonly code: Damage["code"];

  constructor(cause: string, code: Damage["code"] = "ledger-damaged") {
    super(cause);
    this.code = code;
  }

  at(line: number): Damage {
    const { code } = this;
    return code === "upgrade"
      ? {
          code,
          line,
          message: `Line ${line} of the ledger is from a newer release: ${this.message}. Upgrade mission-ledger.`,
        }
      : { code, line, message: `The ledger is damaged at line ${line}: ${this.message}.`, hint: "mission repair" };
  }
}

/** The `data` schema of each type that a kind of ledger knows. */
export type DataSchemas = Record<string, z.ZodMiniType>;

/** Gives a line's event, or undefined if it is blank. Throws `BadLine`. */
export type LineReader<Event extends Unchained> = (line: string) => Chained<Event> | undefined;

/** A line, and the event that a reader will find in it. */
export interface Line<Event extends Unchained> {
  text: string;
  event: Chained<Event>;
}

/** The lines of one kind of ledger. A line is for good, so `write` refuses whatever `read` would. */
export interface LineCodec<Event extends Unchained> {
  read: LineReader<Event>;
  write(event: Event, prev: string[]): Line<Event>;
}

const HASH_FIRST_LENGTH = '{"hash":"",'.length + 64;
const MAX_BYTES_PER_UNIT = 3;
const NOT_JSON: [sign: RegExp, cause: string][] = [
  [/^([<=>|])\1{6}/, "it is a git conflict marker"],
  [/^version https:\/\/git-lfs/, "it begins a Git LFS pointer"],
  [/\{\0"\0/, IN_UTF16],
  [/\}\r+\{/, "it ends in a lone carriage return, not a newline"],
];
/** Compiling a schema takes longer than checking this many lines without it. */
const LINES_BEFORE_COMPILING = 50;

/**
 * The line of an event whose parents are `prev`, unchecked. Throws a `TypeError` if JSON can't hold it. The envelope is
 * listed in canonical order, and without `ignorable`, which only a later release writes.
 */
export function lineOf<Event extends Unchained>(event: Event, prev: string[]): Line<Event> {
  const { id, seq, ts, type, v } = event;
  const canonical = new Canonical();
  const actor = canonical.field(event.actor);
  const data = canonical.field(event.data);
  const stored = { hash: undefined as string | undefined, actor, data, id, prev, seq, ts, type, v };
  const text = canonical.text(stored);
  stored.hash = sha256(text);
  return { text: `{"hash":"${stored.hash}",${text.slice(1)}`, event: stored as Chained<Event> };
}

export function lineCodec<Event extends Unchained>(dataSchemas: DataSchemas): LineCodec<Event> {
  const checkEnvelope = shapeCheck(envelope);
  const checks = new Map(Object.entries(dataSchemas).map(([type, schema]) => [type, shapeCheck(schema, "data")]));
  const checked = (event: Chained<Event>): Chained<Event> => {
    const isNewer = typeof event.v === "number" && event.v > 1 && !isKnownFormat(event);
    if (isNewer && event.ignorable !== true) throw new BadLine(`it is of format ${event.v}`, "upgrade");
    checkEnvelope(event);
    if (isNewer || isUsersOwn(event.type)) return event;
    const checkData = checks.get(event.type);
    if (checkData) checkData(event.data);
    else if (!event.ignorable) throw new BadLine(`the type ${cut(event.type, 80)} is unknown`, "upgrade");
    return event;
  };

  return {
    read(line: string): Chained<Event> | undefined {
      // Before trimming, since a store may pass on only the start of a line that is over the limit.
      checkLength(line);
      const text = line.trim();
      return text === "" ? undefined : checked(verifiedObject(text) as Chained<Event>);
    },
    write(event: Event, prev: string[]): Line<Event> {
      const line = lineOf(event, prev);
      checkLength(line.text);
      checked(line.event);
      return line;
    },
  };
}

function checkLength(line: string): void {
  if (line.length * MAX_BYTES_PER_UNIT <= MAX_LINE_BYTES) return;
  if (Buffer.byteLength(line.replace(/^\uFEFF|\r$/g, "")) > MAX_LINE_BYTES)
    throw new BadLine("it is longer than the limit of 1 MiB");
}

function verifiedObject(text: string): object {
  const value = parsed(text);
  if (typeof value !== "object" || value === null || !("hash" in value)) throw new BadLine("it is not an event");
  if (nestsTooDeep(value)) throw new BadLine(TOO_DEEP);
  // As writers lay a line out, its own bytes are what was hashed. Any other layout is put in canonical form first.
  if (value.hash === sha256(`{${text.slice(HASH_FIRST_LENGTH)}`)) return value;
  const { hash, ...hashed } = value;
  if (hash === sha256(stringify(hashed))) return value;
  throw new BadLine("its hash does not match its content");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new BadLine(NOT_JSON.find(([sign]) => sign.test(text))?.[1] ?? "it is not JSON");
  }
}

/** Checks without copying, so that unknown fields are kept. */
function shapeCheck(schema: z.ZodMiniType, ...place: string[]): (value: unknown) => void {
  let validator = schema;
  let uses = 0;
  return (value) => {
    if (++uses === LINES_BEFORE_COMPILING) validator = z.compile(schema);
    if (z.validate(validator, value)) return;
    const result = parseOrExplain(schema, value);
    const [fault] = "faults" in result ? result.faults : [];
    throw new BadLine(
      fault ? cut(faultText({ ...fault, path: [...place, ...fault.path] }), 200) : "it is not an event",
    );
  };
}

function sha256(text: string): string {
  return digest("sha256", text);
}
