import type { Call } from "./call.ts";

export const EXIT = { ok: 0, failure: 1, refused: 2, done: 3, wait: 4, usage: 64 } as const;

/** What a command has to say: `json` with `--json`, `text` without. Either may be left out by one that prints as it goes. */
export interface Answer {
  json?: unknown;
  /** Printed as it is, so text from users and agents must have been through `plain`. */
  text?: string | undefined;
  exit?: number;
}

export type Handler = (call: Call) => Promise<Answer>;

export interface OptionSpec {
  /** The placeholder of its value. Without one it is a flag. */
  value?: string;
  short?: string;
  help: string;
}

/** A command as data, so that finding and parsing it loads none of its code. */
export interface CommandSpec {
  name: string;
  /** Such as `ID` or `[GOAL]`. `[-- CMD…]` takes all that follows `--`. */
  args?: string[];
  summary: string;
  options?: Record<string, OptionSpec>;
  example: string;
  load: () => Promise<Handler>;
}

export const GLOBAL_OPTIONS: Record<string, OptionSpec> = {
  json: { help: "print one JSON document on stdout" },
  directory: { short: "C", value: "DIR", help: "start in DIR instead of the working directory" },
  now: { value: "ISO", help: "take this as the time" },
  help: { short: "h", help: "show help" },
};
