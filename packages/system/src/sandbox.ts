import { existsSync, realpathSync } from "node:fs";
import { isInside } from "./paths.ts";

// What a sandbox is to those who start processes in one. `bubblewrap/` makes them.

/** More than a sandbox has by itself. A path appears inside under its own name, and one that is missing is left out. */
export interface Access {
  /** Files and folders, read-only. */
  read?: string[] | undefined;
  /** Folders of the runner's own making. What is in them afterwards is not to be trusted. */
  write?: string[] | undefined;
  /** Programs, by name or path. Each is shown with its installation. */
  programs?: string[] | undefined;
  /** The names of variables to pass in. `*` stands for any characters. */
  env?: string[] | undefined;
  /** `name`, `*.name`, `name:port` or a URL. A port of localhost is forwarded. */
  network?: string[] | undefined;
  /** A `PrivateHome`'s folder, to appear at the person's home. Without one, there is the checkout's, or an empty one. */
  home?: string | undefined;
}

/** A program to start. Its folder and variables name paths as they are outside. Its arguments are taken as they are. */
export interface Program {
  argv: string[];
  cwd: string;
  /** Its own variables, beyond those that it inherits. */
  env: Record<string, string | undefined>;
  hasInput: boolean;
  /** Told once of each host that the program was refused, as `sandbox.network` would name it. */
  onRefused?: ((host: string) => void) | undefined;
}

export interface Started {
  child: import("node:child_process").ChildProcess;
  /** Asks the program to end, and leaves it time to clean up. */
  terminate(): void;
  /** Once the child has exited: waits until all that ran inside is gone. Gives the cause if the program never started. */
  gone(): Promise<string | undefined>;
}

export interface Sandbox {
  /** Where a path appears inside. Only a checkout moves: it appears at the project's own path. */
  pathInside(path: string): string;
  /** The same sandbox, with more let in. */
  with(more: Access): Sandbox;
  /** Whether a path, a variable or a host can be reached inside. */
  has(what: { path: string } | { variable: string } | { host: string }): boolean;
  /** Only `runProcess` calls it. */
  start(program: Program): Started;
}

const confined = new Map<string, Sandbox>();

/**
 * From here on, a process that starts in this folder and names no sandbox gets this one. So no git command runs a
 * checkout's filters or settings outside, whoever starts it.
 */
export function confine(folder: string, sandbox: Sandbox | undefined): void {
  if (sandbox) confined.set(folder, sandbox);
  else confined.delete(folder);
}

export function sandboxAt(path: string): Sandbox | undefined {
  return [...confined].find(([folder]) => isInside(folder, path))?.[1];
}

/** Whether a path in a confined folder, with its links followed as they are outside, leads to something in that folder. */
export function staysInCheckout(path: string): boolean {
  const top = [...confined.keys()].find((folder) => isInside(folder, path));
  return top !== undefined && existsSync(path) && isInside(top, realpathSync(path));
}

/** What to add to the mission file, to let more in. */
export function sandboxLine(key: "network" | "read" | "env", values: string[]): string {
  const items = values.map((value) => (/^[\w/.~][\w/.:~-]*\w$/.test(value) ? value : JSON.stringify(value)));
  return `\`sandbox: { ${key}: [${items.join(", ")}] }\``;
}

/** What to add to the mission file, given the hosts that were refused. */
export function networkAdvice(hosts: string[]): string {
  return `add ${sandboxLine("network", hosts)}`;
}

/** For the end of a command's output. Empty if nothing was refused. */
export function refusedText(hosts: string[]): string {
  if (hosts.length === 0) return "";
  return `\nThe sandbox refused it ${hosts.join(", ")}. To allow that, ${networkAdvice(hosts)} to the mission.\n`;
}
