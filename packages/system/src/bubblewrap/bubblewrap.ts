import { mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, relative, resolve } from "node:path";
import { isInside } from "../paths.ts";
import type { Access, Program, Sandbox, Started } from "../sandbox.ts";
import { downloadMounts, homeMounts } from "./homes.ts";
import { allowance, forwardsOf, type Host, hostOf } from "./hosts.ts";
import { arranged, type Mount, mountArguments, type Placed, shown } from "./mounts.ts";
import { PROXY_PORT, startBubblewrap } from "./start.ts";
import { hostsFile, uidInside } from "./system.ts";
import { programFiles } from "./toolchains.ts";
import { matcherOf, proxyVariables } from "./variables.ts";

/** All that a sandbox has. */
export interface Contents {
  /** The path of `bwrap`. */
  program: string;
  /** For the files that stand in for the person's. */
  folder: string;
  mounts: Mount[];
  variables: Record<string, string | undefined>;
  /** Undefined if it has no way out. */
  hosts: Host[] | undefined;
  checkout?: Checkout | undefined;
  agentHome?: string | undefined;
}

export interface Checkout {
  top: string;
  /** The paths that it appears at. Programs are told of the first. */
  at: string[];
  /** Without these, it has no network and an empty home, which is quicker to make and is all that git's plumbing needs. */
  keeps?: { home: string; downloads: string } | undefined;
}

export class Bubblewrap implements Sandbox {
  readonly #contents: Contents;

  constructor(contents: Contents) {
    this.#contents = contents;
  }

  around(checkout: Checkout): Bubblewrap {
    return new Bubblewrap({ ...this.#contents, checkout, hosts: checkout.keeps && this.#contents.hosts });
  }

  with({ read = [], write = [], programs = [], env = [], network = [], home }: Access): Bubblewrap {
    const { mounts, variables, hosts, agentHome } = this.#contents;
    const isNamed = matcherOf(env);
    const named = Object.entries(process.env).filter(([name]) => isNamed.test(name));
    const paths = [...read, ...programs.flatMap(programFiles)].map((path) => resolve(path));
    // The home itself must stay writable.
    const readable = paths.flatMap((path) =>
      path === homedir() ? readdirSync(path).map((name) => join(path, name)) : path,
    );
    const isShown = ({ kind, at }: Mount): boolean => kind === "replaced" && paths.includes(at);
    return new Bubblewrap({
      ...this.#contents,
      mounts: [
        ...mounts.filter((mount) => !isShown(mount)),
        ...readable.flatMap(shown),
        ...write.map((at): Mount => ({ kind: "writable", at, from: at })),
      ],
      variables: { ...variables, ...Object.fromEntries(named) },
      hosts: hosts && [...hosts, ...network.flatMap((entry) => (entry && hostOf(entry)) || [])],
      agentHome: home ?? agentHome,
    });
  }

  pathInside(path: string): string {
    const { top, at: [inside] = [] } = this.#contents.checkout ?? {};
    return top && inside && isInside(top, path) ? join(inside, relative(top, path)) : path;
  }

  has(what: { path: string } | { variable: string } | { host: string }): boolean {
    if ("host" in what) {
      const { name = "", port = 443 } = hostOf(what.host) ?? {};
      return allowance(this.#contents.hosts ?? [], { name, port }) === "named";
    }
    if ("variable" in what) return what.variable in this.#variables({});
    const mount = this.#mounts().findLast(({ at }) => isInside(at, what.path));
    return mount !== undefined && mount.kind !== "empty" && mount.kind !== "hidden" && mount.at !== homedir();
  }

  start(program: Program): Started {
    const { hosts, mounts } = this.#contents;
    for (const mount of mounts) if (mount.kind === "writable") mkdirSync(mount.from, { recursive: true });
    const where = ["--uid", String(uidInside()), "--chdir", this.pathInside(program.cwd)];
    return startBubblewrap({
      ...program,
      bubblewrap: this.#contents.program,
      options: [...mountArguments(this.#mounts()), ...where],
      env: this.#variables(program.env),
      network: hosts && { allowed: hosts, forwards: forwardsOf(hosts) },
    });
  }

  #mounts(): Placed[] {
    const { mounts, checkout, agentHome, hosts, folder } = this.#contents;
    return arranged([
      ...(checkout?.keeps ? downloadMounts(checkout.keeps.downloads) : []),
      ...homeMounts(checkout?.keeps?.home, agentHome),
      ...mounts,
      ...(hosts ? [hostsFile(folder, forwardsOf(hosts))] : []),
      ...(checkout?.at.map((at): Mount => ({ kind: "checkout", at, from: checkout.top })) ?? []),
    ]);
  }

  #variables(own: Program["env"]): Program["env"] {
    const { variables, hosts } = this.#contents;
    const moved = Object.entries(own).map(([name, value]) => [
      name,
      value
        ?.split(delimiter)
        .map((part) => this.pathInside(part))
        .join(delimiter),
    ]);
    return { ...variables, ...(hosts && proxyVariables(PROXY_PORT, variables)), ...Object.fromEntries(moved) };
  }
}
