import { homedir } from "node:os";
import { join } from "node:path";
import { resolveFrom } from "@mission-ledger/system/instructions";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import { type AsAtHome, copyEntries, type Host, type Project, type Seeded, type Start } from "./host.ts";
import { loginsIn, withoutRefreshTokens } from "./login.ts";
import { chosenProvider, joined, serversIn } from "./models.ts";
import { keyFrom, runOutside } from "./outside.ts";
import { filesIn, missedParents, parentsOf, writeAbove } from "./parents.ts";
import { readSettings, stringsAt, stringsNamed, type Table, textOf, upFrom, without } from "./read.ts";

/** In each folder it loads the first of these. */
const INSTRUCTIONS = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
const SEEDED = [
  ...INSTRUCTIONS,
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
  "extensions",
  "skills",
  "prompts",
  "models-store.json",
];
/** The output of the commands that stand for a key, from when a private home was last seeded. */
const keys = new Map<string, string>();

function piFolder(): string {
  return resolveFrom(".", process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");
}

export const piHost: Host = {
  asAtHome({ project, isSandboxed }): AsAtHome {
    if (project && !isSandboxed) writeAbove(project, "AGENTS.override.md", instructionsIn(missedParents(project)));
    const settings = readSettings(join(piFolder(), "settings.json"));
    const named = ["extensions", "skills", "prompts", "packages"].flatMap((key) => stringsAt(settings, key));
    return { files: named.map((path) => resolveFrom(piFolder(), path.replace(/^\+/, ""))) };
  },
  seed,
  login: {
    path: () => join(piFolder(), "auth.json"),
    name: ".pi/agent/auth.json",
    lent: (stored) => withKeys(withoutRefreshTokens(stored)),
    expiries: (stored) => loginsIn(stored).map(([provider, { expires }]) => [provider, Number(expires)]),
    // Sooner than pi would try by itself, inside.
    marginMs: 10 * 60_000,
    renew: (provider) => runOutside(["pi", "auth", "print-bearer-token", "--provider", provider, "--min-expiry", "2h"]),
  },
  callsHome: /(?:^|\.)pi\.dev$/,
};

function instructionsIn(folders: string[]): string[] {
  return folders.flatMap((folder) => filesIn([folder], INSTRUCTIONS).slice(0, 1));
}

/** As flags, for when it is told to look for no instructions. One such flag also stops it from finding `APPEND_SYSTEM.md`. */
export function personsInstructions(): string[] {
  const files = [...filesIn([piFolder()], ["APPEND_SYSTEM.md"]), ...instructionsIn([piFolder()])];
  return files.flatMap((file) => ["--append-system-prompt", textOf(file)]);
}

/** The decision for the nearest folder counts. Undefined if there is none. */
export function piTrust({ homes, prefix }: Project): boolean | undefined {
  const decisions = readSettings(join(piFolder(), "trust.json"));
  const folders = homes.flatMap((home) => upFrom(join(home, prefix)));
  return folders.map((folder) => decisions[folder]).find((decision) => typeof decision === "boolean");
}

function withKeys(settings: Table): Table {
  return JSON.parse(JSON.stringify(settings, (_, value) => keys.get(value) ?? value));
}

async function seed(home: PrivateHome, { project, args }: Start): Promise<Seeded> {
  const folder = piFolder();
  const [settings = {}, models = {}, logins = {}] = ["settings", "models", "auth"].map((name) =>
    readSettings(join(folder, `${name}.json`)),
  );
  const secrets = stringsNamed([models, logins], /^(?:apiKey|key|headers)$/);
  for (const command of secrets.filter((one) => one.startsWith("!")))
    keys.set(command, await keyFrom(command.slice(1)));
  copyEntries(home, folder, ".pi/agent", SEEDED);
  for (const name of ["npm", "git", "bin"]) home.copy(join(folder, name), join(".pi/agent", name));
  home.copy(join(homedir(), ".agents/skills"), ".agents/skills");
  home.write(".pi/agent/settings.json", JSON.stringify(without(settings, "sessionDir", "httpProxy")));
  home.write(".pi/agent/models.json", JSON.stringify(withKeys({ providers: {}, ...models })));
  const trust = project && piTrust(project);
  home.write(".pi/agent/trust.json", JSON.stringify(project ? { [project.seenAt]: trust } : {}));
  return {
    ...joined(chosenProvider(home, [...stringsAt(settings, "defaultProvider"), ...args]), {
      env: ["PI_*", ...secrets.flatMap((one) => Array.from(one.matchAll(/\$\{?(\w+)/g), ([, name = ""]) => name))],
      network: serversIn([models, logins]),
      read: project && instructionsIn(parentsOf(project)),
    }),
    variables: { PI_CODING_AGENT_DIR: undefined, PI_CODING_AGENT_SESSION_DIR: undefined },
  };
}
