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
  /** A `PrivateHome`'s folder, to appear at the person's home. Without one, each process gets an empty home. */
  home?: string | undefined;
}

/** A program to start. Its folder and variables name paths as they are outside. Its arguments are taken as they are. */
export interface Program {
  argv: string[];
  cwd: string;
  /** Its own variables, beyond those that it inherits. */
  env: Record<string, string | undefined>;
  /** Told once of each host that the program was refused, as `sandbox.network` would name it. */
  onRefused?: ((host: string) => void) | undefined;
}

export interface Sandbox {
  /** Where a path appears inside. Only a checkout moves: it appears at the project's own path. */
  pathInside(path: string): string;
  /** The same sandbox, with more let in. */
  with(more: Access): Sandbox;
}

/** What to add to the mission file, given the hosts that were refused. */
export function networkAdvice(hosts: string[]): string {
  const names = hosts.map((host) => (/^\w[\w.:-]*$/.test(host) ? host : JSON.stringify(host)));
  return `add \`sandbox: { network: [${names.join(", ")}] }\``;
}
