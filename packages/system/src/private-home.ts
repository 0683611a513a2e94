import { closeSync, cpSync, ftruncateSync, mkdirSync, mkdtempSync, openSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "./files.ts";
import { remove, unlinkedPath } from "./untrusted.ts";

/**
 * The home folder of one start of an agent. Seed it before the start: from then on the agent can put a link anywhere in
 * it, so it is written only through descriptors that were opened beforehand. Names are relative to the home.
 */
export class PrivateHome {
  readonly folder: string;
  readonly #descriptors: number[] = [];

  /** `parent` must be out of the agent's reach. */
  constructor(parent: string) {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    this.folder = mkdtempSync(join(parent, "home-"));
  }

  /** Gives a function that replaces the file's text, and is safe to call while the agent runs. */
  write(name: string, text: string): (newer: string) => void {
    const descriptor = openSync(this.#place(name), "w", 0o600);
    this.#descriptors.push(descriptor);
    const update = (newer: string): void => {
      if (this.#descriptors.includes(descriptor)) ftruncateSync(descriptor, writeSync(descriptor, newer, 0));
    };
    update(text);
    return update;
  }

  /** Copies a file or folder of the person's, if they have it. Links are followed, since they would lead nowhere inside. */
  copy(from: string, name: string): void {
    ifExists(() => cpSync(from, this.#place(name), { recursive: true, dereference: true }));
  }

  /** The path of something that the agent left. Undefined if it is missing, or a link is on the way to it. */
  find(name: string): string | undefined {
    return unlinkedPath(this.folder, name);
  }

  remove(): void {
    for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
    remove(this.folder);
  }

  #place(name: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }
}
