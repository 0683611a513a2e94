// Readies one start of an agent, so that each host in its command behaves as it does at home. With or without a
// sandbox, a host loses the carried files that it may not read, and gains the files that its settings name. In a
// sandbox it also gets a private home, its login on loan, and the keys and addresses of its model.

import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Place } from "@mission-ledger/engine/agent";
import { isExecutable, isFile } from "@mission-ledger/system/files";
import { resolveFrom } from "@mission-ledger/system/instructions";
import { PrivateHome } from "@mission-ledger/system/private-home";
import type { Sandbox } from "@mission-ledger/system/sandbox";
import { remove } from "@mission-ledger/system/untrusted";
import { claudeHost } from "./claude.ts";
import { codexHost } from "./codex.ts";
import { geminiHost } from "./gemini.ts";
import { type Host, inProject, type Project, type Seeded, type Start } from "./host.ts";
import { type Loan, lendLogin } from "./login.ts";
import { chosenProvider, isNamed, serversIn, USUAL_MODELS } from "./models.ts";
import { opencodeHost } from "./opencode.ts";
import { piHost } from "./pi.ts";
import { filtered } from "./read.ts";

const HOSTS = { claude: claudeHost, codex: codexHost, pi: piHost, gemini: geminiHost, opencode: opencodeHost };
/** A host's program, its npm package, or an adapter for it. Not a model, such as `claude-sonnet`. */
const NAMES_A_HOST = /(?:^|\/)(claude|codex|pi|gemini|opencode)(?:-(?:code|coding|cli|ai|agent|acp))*(?:@[^/]*)?$/;
const INTERPRETER = /^(?:.*\/)?(?:(?:ba|z|da)?sh|node|bun|deno|python[\d.]*|ruby|perl|env|exec|uvx?|run|-.*|\w+=.*)$/;
/** A host may try to renew a lent login by itself. */
const TOKEN_SERVER = /^(?:auth\.(?:openai\.com|x\.ai|kimi\.com)|platform\.claude\.com|oauth2\.googleapis\.com)$/;
const SCRIPT = /\.(?:(?:ba|z)?sh|[cm]?[jt]s|py|rb|pl)$/;

export interface Preparing {
  /** The agent's command, in words. */
  words: string[];
  /** Whether it is one host and nothing else, so that it needs no other host's model. */
  isHost: boolean;
  args: string[];
  place: Place;
  exchange: string;
}

export interface Prepared {
  start: Start;
  env: NodeJS.ProcessEnv;
  flags: string[];
  /** What the host would remember of the project at home, and must be told. */
  memory: string;
  sandbox?: Sandbox;
  home?: PrivateHome;
  /** After the model refused the agent: whether that may be for a token that has since been replaced. */
  wasLoginOutdated(): Promise<boolean>;
  isCallHome(address: string): boolean;
  end(): Promise<void>;
}

/** Beside the exchange folder, since the agent can write in that. */
export function homesBeside(exchange: string): string {
  return `${exchange}.home`;
}

/** Throws a `RefusalError` if the host would run without one of the person's hooks. */
export async function prepare({ words, isHost, args, place, exchange }: Preparing): Promise<Prepared> {
  const names = words.flatMap((word) => NAMES_A_HOST.exec(word)?.[1] ?? []) as (keyof typeof HOSTS)[];
  const hosts: Host[] = [...new Set(names)].map((name) => HOSTS[name]);
  const project = projectOf(place);
  const start: Start = { project, isSandboxed: place.sandbox !== undefined, args };
  const atHome = hosts.map((host) => host.asAtHome(start, exchange));
  const scripts = atHome.flatMap(({ hooks = [] }) => hooks.flatMap((hook) => scriptsOf(hook, project)));
  const files = atHome.flatMap((one) => one.files ?? []);
  if (project) {
    for (const file of [...scripts, ...files]) bring(file, project);
    for (const path of project.carried) if (atHome.some((one) => one.isDenied?.(path))) project.put(path, undefined);
  }
  const loans: Loan[] = [];
  const prepared: Prepared = {
    start,
    env: Object.assign({}, ...atHome.map(({ env }) => env)),
    flags: atHome.flatMap(({ flags = [] }) => flags),
    memory: atHome.map(({ memory = "" }) => memory).join(""),
    wasLoginOutdated: async () => (await Promise.all(loans.map((loan) => loan.wasOutdated()))).includes(true),
    isCallHome: (address) =>
      [...hosts.map(({ callsHome }) => callsHome), ...loans.map(() => TOKEN_SERVER)].some((names) =>
        names.test(address.replace(/:\d+$/, "")),
      ),
    async end(): Promise<void> {
      await Promise.all(loans.map((loan) => loan.end()));
      prepared.home?.remove();
      remove(homesBeside(exchange));
    },
  };
  if (!place.sandbox) return prepared;

  const isOutside = (path: string): boolean => !project || inProject(project, path) === undefined;
  const programs = scripts.filter(isOutside).map(requireScript);
  const home = new PrivateHome(homesBeside(exchange));
  prepared.home = home;
  try {
    const seeded: Seeded[] = isHost && hosts.length > 0 ? [] : [anyModel(home, words)];
    for (const host of hosts) {
      seeded.push(await host.seed(home, start));
      const loan = await lendLogin(host.login, home);
      if (loan) loans.push(loan);
    }
    const own = { home: home.folder, write: [exchange], read: files.filter(isOutside) };
    seeded.push(...loans.map(({ network }) => ({ network })));
    prepared.sandbox = seeded.reduce((sandbox, more) => sandbox.with(more), place.sandbox.with(own));
    prepared.sandbox = prepared.sandbox.with({ programs: [...names, ...programs] });
    Object.assign(prepared.env, ...seeded.map(({ variables }) => variables));
    return prepared;
  } catch (error) {
    await prepared.end();
    throw error;
  }
}

function projectOf({ origin, directory, sandbox }: Place): Project | undefined {
  if (!origin || directory === undefined) return undefined;
  return { ...origin, prefix: relative(origin.top, directory), seenAt: sandbox?.pathInside(origin.top) ?? origin.top };
}

function anyModel(home: PrivateHome, words: string[]): Seeded {
  const access = chosenProvider(home, words);
  const variables = filtered(process.env, (name) => isNamed(name, USUAL_MODELS.env));
  return { ...access, network: [...(access.network ?? []), ...serversIn(variables)] };
}

/** A file of the project's that is not committed. */
function bring(file: string, project: Project): void {
  const path = inProject(project, file);
  if (path !== undefined && isFile(file) && !existsSync(join(project.top, path)))
    project.put(path, readFileSync(file), { mode: statSync(file).mode });
}

/** The programs that a hook's command names by their paths, as they are at home. */
function scriptsOf(command: string, project: Project | undefined): string[] {
  const folder = project && join(project.homes[0] ?? "", project.prefix);
  const variable = (name: string): string | undefined =>
    name.endsWith("_PROJECT_DIR") ? folder : name === "HOME" ? homedir() : process.env[name];
  return command.split(/&&|[;|\n]/).flatMap((part, index) => {
    const words = part.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
    const word = words.map((one) => one.replace(/["']/g, "")).find((one) => !INTERPRETER.test(one)) ?? "";
    const path = word.replace(/\$\{?(\w+)\}?/g, (whole, name) => variable(name) ?? whole);
    // Not a path, or the text of a script that was given with `-c`.
    if (!path.includes("/") || /[$<>(]/.test(path)) return [];
    if (!isAbsolute(path) && !path.startsWith("~/")) return folder ? [resolve(folder, path)] : [];
    const file = resolveFrom("/", path);
    // What follows `test -x file &&` may be missing by design.
    if (!isFile(file)) return index === 0 && !/\s/.test(path) ? [file] : [];
    return SCRIPT.test(file) || isExecutable(statSync(file).mode) ? [file] : [];
  });
}

/** A host skips a hook that it can't start, and says nothing. */
function requireScript(path: string): string {
  if (isFile(path)) return path;
  const message = `A hook in the agent's own settings runs ${path}, which is missing, so the agent would work without it. Restore that file, or remove the hook.`;
  throw new RefusalError(problem("agent-missing", message));
}
