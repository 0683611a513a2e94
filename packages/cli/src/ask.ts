import { createInterface } from "node:readline";
import { isatty } from "node:tty";

export function canAsk(): boolean {
  return isatty(0) && isatty(2);
}

/** Anything but a yes is a no, and so is Ctrl-C or the end of input. */
export async function agrees(question: string, signal: AbortSignal): Promise<boolean> {
  if (signal.aborted) return false;
  process.stderr.write(`${question} [y/N] `);
  // The terminal edits the line itself, so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const { value, done } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (done) process.stderr.write("\n");
  return !done && /^y(?:es)?$/i.test(value.trim());
}
