import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isFile } from "@mission-ledger/system/files";
import { resolveFrom } from "@mission-ledger/system/instructions";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import { globSync } from "tinyglobby";
import { type AsAtHome, copyEntries, foldersOf, type Host, relocated, type Seeded, type Start } from "./host.ts";
import { loginsIn, withoutRefreshTokens } from "./login.ts";
import { chosenProvider, joined, serversIn } from "./models.ts";
import { runOutside } from "./outside.ts";
import {
  disabledServers,
  merged,
  parseSettings,
  readSettings,
  stringsAt,
  stringsNamed,
  type Table,
  tableAt,
} from "./read.ts";

// OpenCode asks for no trust, and looks no higher than the top of a repository.

const CONFIGS = ["config.json", "opencode.json", "opencode.jsonc"];
const SEEDED = [
  "AGENTS.md",
  "package.json",
  ...["agent", "command", "skill", "plugin", "tool"].flatMap((one) => [one, `${one}s`]),
];

function folderOf(variable: string, usual: string): string {
  return join(process.env[variable] || join(homedir(), usual), "opencode");
}

const configFolder = (): string => folderOf("XDG_CONFIG_HOME", ".config");

export const opencodeHost: Host = {
  asAtHome(start): AsAtHome {
    const layers = layersOf(start);
    const own = parseSettings(process.env.OPENCODE_PERMISSION ?? "");
    const permissions = merged(...layers.map(({ settings }) => tableAt(settings.permission)), own);
    const rules = Object.entries(tableAt(permissions.read));
    const matches = (pattern: string, path: string): boolean =>
      new RegExp(
        `^${pattern
          .replace(/[.+^${}()|[\]\\]/g, "\\$&")
          .replaceAll("*", ".*")
          .replaceAll("?", ".")}$`,
        "s",
      ).test(path);
    const commands = Object.entries(tableAt(permissions.bash));
    const denied = commands.flatMap(([pattern, action]) => (action === "deny" ? pattern : []));
    const moved = start.project ? relocated(denied, start.project) : [];
    const bash = Object.fromEntries(moved.map((pattern) => [pattern, "deny"]));
    const permission = merged(own, { bash });
    return {
      env: moved.length > 0 ? { OPENCODE_PERMISSION: JSON.stringify(permission) } : {},
      isDenied: (path) => rules.findLast(([pattern]) => matches(pattern, path))?.[1] === "deny",
      files: layers.flatMap(({ settings, folder }) => filesNamed(settings, folder, start)),
    };
  },
  seed,
  login: {
    path: () => join(folderOf("XDG_DATA_HOME", ".local/share"), "auth.json"),
    name: ".local/share/opencode/auth.json",
    lent: withoutRefreshTokens,
    expiries: (stored) => loginsIn(stored).map(([provider, { expires }]) => [provider, Number(expires)]),
    // It renews a login only on the way to a model, and only once that has expired.
    marginMs: 0,
    async renew(provider): Promise<void> {
      const models = (await runOutside(["opencode", "models", provider])).split("\n");
      const model = models.find((name) => /mini|haiku|flash/.test(name)) ?? models[0];
      const env = { OPENCODE_PERMISSION: '{"*":"deny"}' };
      if (model) await runOutside(["opencode", "run", "--model", model, "Answer OK."], { env });
    },
  },
  callsHome: /(?:^|\.)(?:opencode\.ai|models\.dev)$/,
};

/** From the weakest to the strongest, each with the folder that it is in at home. */
function layersOf({ project }: Start): { settings: Table; folder: string }[] {
  const { OPENCODE_CONFIG: file, OPENCODE_CONFIG_DIR: folder, OPENCODE_CONFIG_CONTENT: content = "" } = process.env;
  const inFolder = (from: string, atHome = from): { settings: Table; folder: string }[] =>
    CONFIGS.slice(from === configFolder() ? 0 : 1).map((name) => ({
      settings: readSettings(join(from, name)),
      folder: atHome,
    }));
  const ofProject = project
    ? foldersOf("/", project.prefix).flatMap((one) =>
        [one, join(one, ".opencode")].flatMap((name) =>
          inFolder(join(project.top, name), join(project.homes[0] ?? "", name)),
        ),
      )
    : [];
  return [
    ...inFolder(configFolder()),
    ...(file ? [{ settings: readSettings(file), folder: dirname(file) }] : []),
    ...ofProject,
    ...(folder ? inFolder(folder) : []),
    { settings: parseSettings(content), folder: configFolder() },
  ];
}

function placeholders(settings: unknown, kind: "env" | "file"): string[] {
  return Array.from(
    JSON.stringify(settings ?? {}).matchAll(new RegExp(`\\{${kind}:([^}]+)\\}`, "g")),
    ([, name = ""]) => name,
  );
}

function filesNamed({ mcp: _, ...settings }: Table, folder: string, { project }: Start): string[] {
  const instructions = stringsAt(settings, "instructions").flatMap((pattern) => {
    if (/^[~/]/.test(pattern))
      return globSync(basename(pattern), { cwd: dirname(resolveFrom("/", pattern)), absolute: true });
    const options = { absolute: true, dot: true, ignore: ["**/node_modules", "**/.git"] };
    return project?.homes.flatMap((home) => globSync(pattern, { cwd: join(home, project.prefix), ...options })) ?? [];
  });
  return [...instructions, ...placeholders(settings, "file").map((path) => resolveFrom(folder, path))];
}

async function seed(home: PrivateHome, start: Start): Promise<Seeded> {
  const folder = configFolder();
  copyEntries(home, folder, ".config/opencode", SEEDED);
  for (const name of CONFIGS.filter((one) => isFile(join(folder, one)))) {
    const settings = readSettings(join(folder, name));
    home.write(
      join(".config/opencode", name),
      JSON.stringify({ ...settings, mcp: disabledServers(tableAt(settings.mcp)) }),
    );
  }
  // The model that was last chosen, the list of models, and programs that it would download again.
  home.copy(join(folderOf("XDG_STATE_HOME", ".local/state"), "model.json"), ".local/state/opencode/model.json");
  copyEntries(home, folderOf("XDG_CACHE_HOME", ".cache"), ".cache/opencode", ["models.json", "bin/rg"]);
  for (const name of [".claude/CLAUDE.md", ".claude/skills", ".agents/skills"]) home.copy(join(homedir(), name), name);
  const layers = layersOf(start).map(({ settings }) => settings);
  const providers = layers.map(({ provider }) => provider);
  const servers = JSON.stringify(providers).replace(/\{env:(\w+)\}/g, (_, name) => process.env[name] ?? "");
  const { OPENCODE_CONFIG: file, OPENCODE_CONFIG_DIR: more } = process.env;
  return joined(chosenProvider(home, [...stringsNamed(layers, /^(?:small_)?model$/), ...start.args]), {
    env: ["OPENCODE_*", ...placeholders(providers, "env"), ...stringsNamed(providers, /^env$/)],
    network: ["models.opencode.ai", ...serversIn(parseSettings(`{"all":${servers}}`))],
    read: [file ?? [], more ?? []].flat(),
  });
}
