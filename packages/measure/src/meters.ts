import { methodOf, type Reader } from "@mission-ledger/core/method";
import { oneLine, plain } from "@mission-ledger/core/plain";
import { passes } from "@mission-ledger/core/results";
import type { Reading } from "@mission-ledger/core/schema/commands";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import { isOpenEnded, readNumber, readTarget } from "@mission-ledger/core/schema/target";
import { cut } from "@mission-ledger/core/words";
import { splitLines, Tail } from "@mission-ledger/system/output";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { invalidPattern } from "./invalid.ts";
import { LineSearch } from "./line-search.ts";

const LONGEST_LINE = 64 * 1024;
const LAST_LINE_BYTES = 4096;
const MAX_JSON_MIB = 32;
const LONGEST_QUOTE = 200;
/** How a shell says that a program couldn't run, or was aborted, killed, segfaulted or terminated. */
const CUT_SHORT = [126, 127, 134, 137, 139, 143];

/** Python writes these bare, and one in another field must not cost the number. Strings are matched to pass over them. */
const NOT_FINITE = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\bNaN\b|-?\bInfinity\b/g;

export type Sample = Omit<Reading, "criterion" | "flaky">;
type Stream = "stdout" | "stderr";

/** Turns one run of a command into a sample. */
export interface Meter {
  add?(chunk: Buffer, stream: Stream): void;
  /** `signal` aborts at the criterion's timeout, or when the run is stopped. */
  sample(exit: number, signal: AbortSignal): Sample | Promise<Sample>;
}

export function failure(cause: string): Sample {
  return { passed: false, cause };
}

export function crashOf(exit: number): Sample | undefined {
  return CUT_SHORT.includes(exit) ? failure(`crash: exit ${exit}`) : undefined;
}

/** For the criteria that are read from a command's output and exit status. */
export function outputMeter(criterion: Criterion): Meter {
  const method = methodOf(criterion);
  if (method.kind !== "measure") return { sample: (exit) => (exit === 0 ? { passed: true } : failure(`exit ${exit}`)) };
  const meter = valueMeter(method.reader, criterion);
  return method.invalid === undefined ? meter : unlessInvalid(meter, method.invalid);
}

function valueMeter(reader: Reader, criterion: Criterion): Meter {
  switch (reader.from) {
    case "count":
      return countMeter(reader.pattern);
    case "extract":
      return mindingExit(extractMeter(reader.pattern), criterion);
    case "json":
      return mindingExit(jsonMeter(reader.path), criterion);
    case "last-line":
      return lastLineMeter();
  }
}

function lastLineMeter(): Meter {
  const tail = new Tail(LAST_LINE_BYTES);
  return {
    add: (chunk, stream) => void (stream === "stdout" && tail.add(chunk)),
    sample(exit: number): Sample {
      if (exit !== 0) return failure(`exit ${exit}`);
      const lines = tail
        .bytes()
        .toString()
        .trim()
        .split(/[\r\n]/);
      const value = readNumber(plain(lines.at(-1) ?? "").trim());
      return value === undefined
        ? failure("no number: the last line of stdout must be a plain number, alone")
        : { value };
    },
  };
}

function countMeter(pattern: string): Meter {
  const search = new LineSearch(pattern);
  const lines = linesOf((batch) => search.add(batch.map(plain)));
  return {
    add: lines.add,
    async sample(exit: number, signal: AbortSignal): Promise<Sample> {
      lines.end();
      const found = await search.end(signal);
      if (!found) return tooSlow("count");
      // A linter exits non-zero when it finds something. One that found nothing and still did has crashed.
      const hasCrashed = exit !== 0 && found.count === 0;
      return (
        crashOf(exit) ?? (hasCrashed ? failure(`crash: exit ${exit} with no matching line`) : { value: found.count })
      );
    },
  };
}

/** The streams arrive in no fixed order, so a match on stdout outranks any on stderr. */
function extractMeter(pattern: string): Meter {
  const search = (): LineSearch => new LineSearch(pattern, { wantsGroup: true });
  const searches = { stdout: search(), stderr: search(), acrossLines: search() };
  const tail = new Tail(LONGEST_LINE);
  // A progress bar redraws its line after a carriage return.
  const lines = linesOf((batch, stream) => searches[stream].add(batch.flatMap((line) => line.split("\r")).map(plain)));
  return {
    add(chunk: Buffer, stream: Stream): void {
      lines.add(chunk, stream);
      tail.add(chunk);
    },
    async sample(_: number, signal: AbortSignal): Promise<Sample> {
      lines.end();
      searches.acrossLines.add([plain(tail.bytes().toString())]);
      for (const one of Object.values(searches)) {
        const found = await one.end(signal);
        if (!found) return tooSlow("extract");
        if (found.group !== undefined) return numberIn(found.group, "extract found");
      }
      return failure("no number: nothing in the output matches extract");
    },
  };
}

function jsonMeter(path: string): Meter {
  const chunks: Buffer[] = [];
  let bytesLeft = MAX_JSON_MIB * 1024 * 1024;
  return {
    add(chunk: Buffer, stream: Stream): void {
      if (stream !== "stdout") return;
      bytesLeft -= chunk.length;
      if (bytesLeft >= 0) chunks.push(chunk);
    },
    sample(): Sample {
      if (bytesLeft < 0) return failure(`no number: stdout is larger than the limit of ${MAX_JSON_MIB} MiB`);
      const read = jsonIn(plain(Buffer.concat(chunks).toString()).trim());
      if ("error" in read) return failure(`no number: there is no JSON on stdout: ${quote(read.error)}`);
      const keys = path.replace(/\[(\d+)\]/g, ".$1").replace(/^\$?\./, "");
      const value = valueAt(read.document, keys);
      if (value === undefined) return failure(`no number: the JSON has nothing at ${path}`);
      return numberIn(typeof value === "string" ? value : JSON.stringify(value), `${path} is`);
    },
  };
}

/** Package managers print lines of their own around a script's, and some tools print a value on each line. */
function jsonIn(text: string): { document: unknown } | { error: string } {
  const lines = text.split("\n");
  const opens = (line: string): boolean => /^(?:\{|\[\s*(?:$|[[\]{"]|-?[\d.]+\s*(?:,|\]\s*$)))/.test(line);
  const last = lines.findLastIndex((line) => /^[[\]{}]/.test(line) && /[\]}]$/.test(line.trimEnd()));
  const from = (first: number): string => (first < 0 ? "" : lines.slice(first, last + 1).join("\n"));
  // A value inside a document that was cut short is not the document.
  const opensAnew = (line: string, index: number): boolean => opens(line) && !/[[{,]\s*$/.test(lines[index - 1] ?? "");
  const quotedWord = (word: string): string => (word.startsWith('"') ? word : `"${word}"`);
  let error = "it is empty";
  for (const attempt of [text, from(lines.findLastIndex(opensAnew)), from(lines.findIndex(opens))].filter(Boolean)) {
    try {
      const strict = /NaN|Infinity/.test(attempt) ? attempt.replace(NOT_FINITE, quotedWord) : attempt;
      return { document: JSON.parse(strict) };
    } catch (thrown) {
      error = (thrown as SyntaxError).message;
    }
  }
  return { error };
}

/** A key may have dots of its own, as a file's name does. */
function valueAt(holder: unknown, path: string): unknown {
  if (typeof holder !== "object" || holder === null) return undefined;
  const member = (key: string): unknown => (Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined);
  for (const { index } of path.matchAll(/\./g)) {
    const value = valueAt(member(path.slice(0, index)), path.slice(index + 1));
    if (value !== undefined) return value;
  }
  return member(path);
}

/** Many tools exit non-zero while their number falls short. One that does so with a passing number has gone wrong. */
function mindingExit(meter: Meter, criterion: Criterion): Meter {
  return {
    ...meter,
    async sample(exit: number, signal: AbortSignal): Promise<Sample> {
      const sample = crashOf(exit) ?? (await meter.sample(exit, signal));
      if (exit === 0 || crashOf(exit)) return sample;
      if (sample.value === undefined) return failure(`${sample.cause} (exit ${exit})`);
      // With no finish line, any number could be taken as a gain.
      return passes(criterion, sample) || isOpenEnded(readTarget(criterion.target))
        ? failure(`exit ${exit}, so its ${sample.value} is not taken as a pass`)
        : sample;
    },
  };
}

function unlessInvalid(meter: Meter, invalid: string): Meter {
  const search = new LineSearch(invalidPattern(invalid));
  const lines = linesOf((batch) => search.add(batch.map(plain)));
  return {
    add(chunk: Buffer, stream: Stream): void {
      lines.add(chunk, stream);
      meter.add?.(chunk, stream);
    },
    async sample(exit: number, signal: AbortSignal): Promise<Sample> {
      lines.end();
      const found = await search.end(signal);
      if (!found) return tooSlow("invalid");
      if (found.line === undefined) return meter.sample(exit, signal);
      return failure(`no number: a line matches invalid: ${quote(found.line)}`);
    },
  };
}

/** Hands on the whole lines of each chunk together. */
function linesOf(onLines: (lines: string[], stream: Stream) => void): Required<Pick<Meter, "add">> & { end(): void } {
  const batch: string[] = [];
  const collect = (line: string): void => void batch.push(line);
  const splitters = { stdout: splitLines(LONGEST_LINE, collect), stderr: splitLines(LONGEST_LINE, collect) };
  return {
    add(chunk: Buffer, stream: Stream): void {
      splitters[stream].add(chunk);
      onLines(batch.splice(0), stream);
    },
    end(): void {
      for (const stream of ["stdout", "stderr"] as const) {
        splitters[stream].end();
        onLines(batch.splice(0), stream);
      }
    },
  };
}

function numberIn(text: string, source: string): Sample {
  const value = readNumber(text.trim());
  return value === undefined ? failure(`no number: ${source} "${quote(text)}", which is no plain number`) : { value };
}

function tooSlow(key: string): Sample {
  return failure(`timeout: the pattern in ${key} is too slow on this output. Avoid a repeat inside a repeat`);
}

/** A cause goes into the ledger. */
function quote(output: string): string {
  return cut(oneLine(maskSecrets(output)), LONGEST_QUOTE);
}
