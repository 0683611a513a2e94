import { once } from "node:events";
import { createContext, Script } from "node:vm";
import { Worker } from "node:worker_threads";

/** The longest that a pattern may hold up this thread, which has signals and time limits to see to. */
const ON_THIS_THREAD_MS = 250;
const MOST_SET_ASIDE = 64 * 1024 * 1024;

/** What a search found so far. */
export interface Found {
  /** How many lines match. */
  count: number;
  /** The first of them. */
  line?: string | undefined;
  /** The first group of the last match that has one. */
  group?: string | undefined;
}

// Text, since it runs where nothing else of this module is: in a context that can be timed out, or in a worker.
const SEARCH = `(({ source, lines, wantsGroup, found: { count, line, group } }) => {
  const pattern = new RegExp(source, wantsGroup ? "gm" : "");
  for (const text of lines) {
    if (text.search(pattern) < 0) continue;
    count += 1;
    line ??= text;
    if (wantsGroup) for (const match of text.matchAll(pattern)) group = match[1] ?? group;
  }
  return { count, line, group };
})`;
const IN_WORKER = `const { parentPort, workerData } = require("node:worker_threads");
parentPort.postMessage(${SEARCH}(workerData));`;

const script = new Script(`${SEARCH}(job)`);
const context = createContext();

/**
 * Searches lines with a person's pattern, which may backtrack for years. Lines are searched as they come, so that
 * they cost no memory. Once that is slow, the rest are set aside for a worker, which can be ended.
 */
export class LineSearch {
  readonly #pattern: { source: string; wantsGroup: boolean };
  #found: Found = { count: 0 };
  readonly #setAside: string[][] = [];
  #lengthSetAside = 0;

  constructor(source: string, { wantsGroup = false }: { wantsGroup?: boolean } = {}) {
    this.#pattern = { source, wantsGroup };
  }

  add(lines: string[]): void {
    if (lines.length === 0 || (this.#setAside.length === 0 && this.#searchHere(lines))) return;
    this.#lengthSetAside += lines.reduce((length, line) => length + line.length + 1, 0);
    if (this.#lengthSetAside <= MOST_SET_ASIDE) this.#setAside.push(lines);
  }

  /** Undefined if the pattern was too slow to finish before `signal`, or to keep up with the output. */
  async end(signal: AbortSignal): Promise<Found | undefined> {
    if (this.#lengthSetAside === 0) return this.#found;
    if (this.#lengthSetAside > MOST_SET_ASIDE) return undefined;
    const workerData = { ...this.#pattern, lines: this.#setAside.flat(), found: { ...this.#found } };
    const worker = new Worker(IN_WORKER, { eval: true, execArgv: [], workerData });
    try {
      return (await once(worker, "message", { signal }))[0];
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    } finally {
      await worker.terminate();
    }
  }

  #searchHere(lines: string[]): boolean {
    context.job = { ...this.#pattern, lines, found: this.#found };
    try {
      this.#found = script.runInContext(context, { timeout: ON_THIS_THREAD_MS });
      return true;
    } catch (error) {
      // It comes from the other context, so it is no instance of this one's Error.
      if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return false;
      throw error;
    } finally {
      context.job = undefined;
    }
  }
}
