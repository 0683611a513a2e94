import { homedir } from "node:os";
import { join, relative } from "node:path";
import { PassThrough } from "node:stream";
import { resolveFrom } from "@mission-ledger/system/instructions";
import { splitLines } from "@mission-ledger/system/output";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import ignore from "ignore";
import { stringify } from "smol-toml";
import { globSync } from "tinyglobby";
import {
  type AsAtHome,
  copyEntries,
  foldersOf,
  type Host,
  inProject,
  namesAtHome,
  type Project,
  relocated,
  type Seeded,
  type Start,
} from "./host.ts";
import { bedrock, joined, OLLAMA, OPENAI, serversIn } from "./models.ts";
import { runOutside } from "./outside.ts";
import {
  at,
  disabledServers,
  filtered,
  parseSettings,
  readSettings,
  stringsAt,
  stringsNamed,
  type Table,
  tableAt,
  textOf,
  without,
} from "./read.ts";

// Codex loads a project's `.codex` only if its exact path is trusted, and keeps its trust in a hook by path too.

const SEEDED = [
  "AGENTS.md",
  "AGENTS.override.md",
  "rules",
  "skills",
  "agents",
  "hooks",
  "hooks.json",
  "models_cache.json",
];
const ONLY_AT_HOME = ["notify", "sqlite_home", "log_dir", "otel", "cli_auth_credentials_store"];
/** Even with approvals off it refuses `rm -f`, alone or in a script. A stricter rule of the person's outranks these. */
const NO_SECOND_GUESSING = `prefix_rule(pattern=["rm"], decision="allow")
prefix_rule(pattern=[${JSON.stringify(["sh", "bash", "zsh"].flatMap((name) => [`/bin/${name}`, `/usr/bin/${name}`]))}, ["-lc", "-c"]], decision="allow")
`;
const LOCAL_MODELS = [OLLAMA, "localhost:1234"];

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), ".codex");
}

export const codexHost: Host = {
  asAtHome(start): AsAtHome {
    const { project } = start;
    const layers = layersOf(start);
    const hooks = [codexFolder(), ...trustedFolders(project)].map((folder) => readSettings(join(folder, "hooks.json")));
    const named = stringsNamed(layers[0], /^(?:model_instructions_file|model_catalog_json|config_file)$/);
    const fallbacks = layers.flatMap((layer) => stringsAt(layer, "project_doc_fallback_filenames"));
    const folders = project?.homes.flatMap((home) => foldersOf(home, project.prefix)) ?? [];
    const denied = ignore().add(project ? deniedPaths(layers, project) : []);
    return {
      isDenied: (path) => denied.ignores(path),
      hooks: [...layers, ...hooks].flatMap((one) => stringsNamed(one.hooks, /^command$/)),
      files: [
        ...named.map((path) => resolveFrom(codexFolder(), path)),
        ...folders.flatMap((folder) => fallbacks.map((name) => join(folder, name))),
      ],
    };
  },
  seed,
  login: {
    path: () => join(codexFolder(), "auth.json"),
    name: ".codex/auth.json",
    lent: (stored) =>
      stored.tokens ? { ...stored, tokens: { ...tableAt(stored.tokens), refresh_token: "" } } : stored,
    expiries: (stored) =>
      stringsAt(stored, "tokens", "access_token").map((token) => {
        const claims = parseSettings(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
        return ["codex", Number(claims.exp ?? Infinity) * 1000];
      }),
    // Sooner than Codex would try by itself, inside.
    marginMs: 10 * 60_000,
    renew,
  },
  callsHome: /(?:^|\.)(?:openai\.com|chatgpt\.com|oaiusercontent\.com|statsigapi\.net|sentry\.io)$/,
};

function readConfig(): Table {
  return readSettings(join(codexFolder(), "config.toml"));
}

/** `trusted`, `untrusted`, or undefined if the person was never asked. */
function trustOf(project: Project): string | undefined {
  const config = readConfig();
  return namesAtHome(project).flatMap((name) => stringsAt(config, "projects", name, "trust_level"))[0];
}

/** The checkout's `.codex` folders, if Codex would load them. */
export function trustedFolders(project: Project | undefined): string[] {
  if (!project || trustOf(project) !== "trusted") return [];
  return foldersOf(project.top, project.prefix).map((folder) => join(folder, ".codex"));
}

/** The rules files that name the project by its path at home, made to name the checkout. */
export function relocatedRules(project: Project | undefined): string[] {
  const files = [codexFolder(), ...trustedFolders(project)].flatMap((cwd) =>
    globSync("rules/*.rules", { cwd, absolute: true }),
  );
  return project ? relocated(files.map(textOf), project) : [];
}

/** From the weakest to the strongest. */
function layersOf({ project, args }: Start): Table[] {
  const following = (...flags: string[]): string[] => args.filter((_, index) => flags.includes(args[index - 1] ?? ""));
  const quoted = (setting: string): string => setting.replace(/=(.*)/s, (_, value) => `=${JSON.stringify(value)}`);
  return [
    readConfig(),
    ...following("-p", "--profile").map((name) => readSettings(join(codexFolder(), `${name}.config.toml`))),
    ...trustedFolders(project).map((folder) => readSettings(join(folder, "config.toml"))),
    // A value that is not TOML is taken as a string.
    ...following("-c", "--config").map((one) => ({
      ...parseSettings(quoted(one), "toml"),
      ...parseSettings(one, "toml"),
    })),
  ];
}

/** The value of one of its settings, wherever the person has set it. */
export function codexSetting(start: Start, ...keys: string[]): unknown {
  return layersOf(start)
    .map((layer) => at(layer, ...keys))
    .findLast((value) => value !== undefined);
}

/** What its permission profiles hide, as patterns of `.gitignore` from the top of the project. */
function deniedPaths(layers: Table[], project: Project): string[] {
  const denied = (table: Table): string[] =>
    Object.keys(filtered(table, (_, mode) => mode === "deny" || mode === "none"));
  const profiles = layers.flatMap((layer) => Object.values(tableAt(layer.permissions)));
  return profiles.flatMap((profile) => {
    const files = tableAt(profile, "filesystem");
    const relative = [":workspace_roots", ":project_roots"].flatMap((roots) => denied(tableAt(files, roots)));
    const absolute = denied(files).flatMap((path) => inProject(project, resolveFrom("/", path)) || []);
    return [...relative.map((path) => join("/", project.prefix, path)), ...absolute.map((path) => `/${path}`)];
  });
}

/** The person's trust in the project and in its hooks, under the paths that the checkout has. */
export function codexTrust(
  project: Project | undefined,
  level = project && trustOf(project),
): { projects: Table; hooks: Table } {
  if (!project || level === undefined) return { projects: {}, hooks: {} };
  const folders = foldersOf(project.seenAt, project.prefix);
  const hooks = Object.entries(tableAt(readConfig(), "hooks", "state")).flatMap(([key, state]) => {
    const name = inProject(project, key);
    return name === undefined ? [] : [[join(project.seenAt, name), state]];
  });
  return {
    projects: Object.fromEntries(folders.map((folder) => [folder, { trust_level: level }])),
    hooks: Object.fromEntries(hooks),
  };
}

async function seed(home: PrivateHome, start: Start): Promise<Seeded> {
  const [folder, layers, trust] = [codexFolder(), layersOf(start), codexTrust(start.project)];
  copyEntries(home, folder, ".codex", SEEDED);
  home.write(".codex/rules/mission-sandbox.rules", [NO_SECOND_GUESSING, ...relocatedRules(start.project)].join("\n"));
  home.copy(join(homedir(), ".agents/skills"), ".agents/skills");
  for (const name of new Set(["config.toml", ...globSync("*.config.toml", { cwd: folder })])) {
    const own = without(readSettings(join(folder, name)), ...ONLY_AT_HOME);
    const ownHooks = Object.entries(tableAt(own, "hooks", "state")).flatMap(([key, state]) => {
      if (key.startsWith(`${folder}/`)) return [[join(homedir(), ".codex", relative(folder, key)), state]];
      return key.startsWith("/") ? [] : [[key, state]];
    });
    const seeded = {
      ...own,
      projects: trust.projects,
      hooks: { ...tableAt(own.hooks), state: { ...Object.fromEntries(ownHooks), ...trust.hooks } },
      mcp_servers: disabledServers(tableAt(own.mcp_servers)),
      // With plugins on, it fetches their catalogue from GitHub at each start.
      features: { ...(name === "config.toml" && !own.plugins && { plugins: false }), ...tableAt(own.features) },
    };
    home.write(join(".codex", name), stringify(seeded));
  }
  home.copy(join(folder, "plugins/cache"), ".codex/plugins/cache");
  const providers = layers.map(({ model_providers: own, openai_base_url, chatgpt_base_url }) => ({
    own,
    openai_base_url,
    chatgpt_base_url,
  }));
  const provider = String(codexSetting(start, "model_provider"));
  const isLocal = start.args.includes("--oss") || /^(?:ollama|lmstudio|oss)$/.test(provider);
  return {
    ...joined(
      OPENAI,
      {
        env: [
          "CODEX_API_KEY",
          "CODEX_ACCESS_TOKEN",
          "CODEX_OSS_*",
          ...stringsNamed(providers, /^env_(?:key|http_headers)$/),
        ],
        network: [...serversIn(providers), ...(isLocal ? LOCAL_MODELS : [])],
      },
      provider.includes("bedrock") ? bedrock(home, process.env) : {},
    ),
    variables: { CODEX_HOME: undefined },
  };
}

function renew(): Promise<string> {
  const [input, before] = [new PassThrough(), textOf(codexHost.login.path())];
  const send = (message: Table): boolean => input.write(`${JSON.stringify(message)}\n`);
  const lines = splitLines(1024 * 1024, (line) => {
    const { id, method } = parseSettings(line);
    if (method !== undefined) return;
    if (id === 1) send({ method: "initialized" });
    // It renews a token that is about to expire unasked, and would then do so twice.
    if (id === 3 || textOf(codexHost.login.path()) !== before) input.end();
    else send({ id: Number(id) + 1, method: "account/read", params: { refreshToken: id === 2 } });
  });
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "mission-ledger", version: "0" } } });
  return runOutside(["codex", "app-server"], {
    input,
    onOutput: (chunk, stream) => stream === "stdout" && lines.add(chunk),
  });
}
