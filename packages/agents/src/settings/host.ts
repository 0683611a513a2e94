import { join, relative, resolve } from "node:path";
import type { Origin } from "@mission-ledger/system/origin";
import { isInside } from "@mission-ledger/system/paths";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import type { Access } from "@mission-ledger/system/sandbox";
import type { Login } from "./login.ts";
import { upFrom } from "./read.ts";

/** The person's project, and the private checkout of it that an agent works in. */
export interface Project extends Origin {
  /** From the top to the mission's folder, with no slash at either end. */
  prefix: string;
  /** The top of the checkout, as the agent sees it. */
  seenAt: string;
}

/** One start of a host. */
export interface Start {
  /** Undefined for a judge, which gets nothing of the project's. */
  project: Project | undefined;
  isSandboxed: boolean;
  /** The person's own arguments. */
  args: string[];
}

/** What makes a host behave in a checkout as it does at home. */
export interface AsAtHome {
  env?: NodeJS.ProcessEnv;
  /** For the end of an ACP agent's command. */
  flags?: string[];
  /** Whether the host is forbidden to read a path, from the top of the project. */
  isDenied?(path: string): boolean;
  /** The commands of its hooks. */
  hooks?: string[];
  /** Other files that its settings name, as they are at home. */
  files?: string[];
  /** What it remembers of the project, if it can't be pointed to that. */
  memory?: string;
}

/** What is known of one host's own settings. */
export interface Host {
  /** `scratch` is a folder of this start's own, which the host can read. */
  asAtHome(start: Start, scratch: string): AsAtHome;
  /** Fills a private home, and says what else the host needs in a sandbox. */
  seed(home: PrivateHome, start: Start): Promise<Seeded>;
  login: Login;
  /** The addresses that it tries by itself, and works without. */
  callsHome: RegExp;
}

export interface Seeded extends Access {
  variables?: NodeJS.ProcessEnv;
}

/** The folders of a checkout from its top down to the mission's. */
export function foldersOf(top: string, prefix: string): string[] {
  return upFrom(join("/", prefix))
    .map((folder) => resolve(top, `.${folder}`))
    .reverse();
}

/** The folders by which a host may know the project at home, nearest first. */
export function namesAtHome({ homes, prefix }: Project): string[] {
  return homes.toReversed().flatMap((home) => [join(home, prefix), home]);
}

/** A path in one of the person's checkouts, from its top. */
export function inProject({ homes }: Project, path: string): string | undefined {
  const home = homes.findLast((one) => isInside(one, path));
  return home === undefined ? undefined : relative(home, path);
}

/** Those of the rules that name the project by its path at home, made to name the checkout. */
export function relocated(rules: string[], { homes, seenAt }: Project): string[] {
  const paths = homes.map((home) => home.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const atHome = new RegExp(`(?:${paths.toReversed().join("|")})(?![\\w.-])`, "g");
  return rules.flatMap((rule) => {
    const moved = rule.replace(atHome, () => seenAt);
    return moved === rule ? [] : [moved];
  });
}

/** Copies entries of a host's folder to where it is by default, since the variable that moves it is not passed in. */
export function copyEntries(home: PrivateHome, from: string, to: string, names: string[]): void {
  for (const name of names) home.copy(join(from, name), join(to, name));
}
