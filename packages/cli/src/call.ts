import { existsSync, realpathSync, statSync } from "node:fs";
import { readNumber } from "@mission-ledger/core/schema/target";
import { readInstant } from "@mission-ledger/core/schema/typed-time";
import type { MissionPlace } from "@mission-ledger/project/home/find";

export class UsageError extends Error {}

/** One invocation's arguments. Each accessor throws a `UsageError` if its option is malformed. */
export class Call {
  readonly args: string[];
  /** What followed `--`. */
  readonly rest: string[];
  readonly cwd: string;
  readonly json: boolean;
  readonly now: () => string;
  /** Where the mission is, if `locate` has found it elsewhere. */
  place: MissionPlace;
  readonly #values: Map<string, string[]>;

  constructor(values: Map<string, string[]>, args: string[], rest: string[]) {
    this.#values = values;
    this.args = args;
    this.rest = rest;
    this.json = this.flag("json");
    const directory = this.text("directory");
    if (directory !== undefined && !(existsSync(directory) && statSync(directory).isDirectory())) {
      throw new UsageError(`-C names ${directory}, which is not a folder.`);
    }
    this.cwd = directory === undefined ? process.cwd() : realpathSync(directory);
    this.place = { root: this.cwd };
    const pinned = this.instant("now");
    this.now = (): string => pinned ?? new Date().toISOString();
  }

  flag(name: string): boolean {
    return this.#values.has(name);
  }

  /** The last value given. */
  text(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  required(name: string): string {
    const text = this.text(name);
    if (!text?.trim()) throw new UsageError(`--${name} is required.`);
    return text;
  }

  number(name: string): number | undefined {
    return this.#read(name, "a number, zero or more", (text) => (text.startsWith("-") ? undefined : readNumber(text)));
  }

  count(name: string, least = 0): number | undefined {
    const read = (text: string): number | undefined =>
      /^\d{1,15}$/.test(text) && Number(text) >= least ? Number(text) : undefined;
    return this.#read(name, `a whole number, ${least} or more`, read);
  }

  instant(name: string): string | undefined {
    return this.#read(name, "a date and time with its zone, such as 2027-01-31T08:00:00Z", readInstant);
  }

  choice<Word extends string>(name: string, words: readonly Word[]): Word | undefined {
    return this.#read(name, `one of ${words.join(", ")}`, (text) => words.find((word) => word === text.toLowerCase()));
  }

  #read<Value>(name: string, expected: string, read: (text: string) => Value | undefined): Value | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : read(text.trim());
    if (text !== undefined && value === undefined) throw new UsageError(`--${name} takes ${expected}, not "${text}".`);
    return value;
  }
}
