import { cpSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { resolveFrom } from "@mission-ledger/system/instructions";
import { isInside } from "@mission-ledger/system/paths";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import ignore from "ignore";
import { globSync } from "tinyglobby";
import {
  type AsAtHome,
  copyEntries,
  type Host,
  namesAtHome,
  type Project,
  relocated,
  type Seeded,
  type Start,
} from "./host.ts";
import { ANTHROPIC, bedrock, isNamed, joined, serversIn, vertex } from "./models.ts";
import { keyFrom, runOutside } from "./outside.ts";
import { filesIn, missedParents, parentsOf, withImports, writeAbove } from "./parents.ts";
import {
  at,
  filtered,
  maskKey,
  parseSettings,
  readSettings,
  stringsAt,
  stringsNamed,
  type Table,
  tableAt,
  textOf,
  without,
} from "./read.ts";

// Claude Code keeps trust, MCP choices and memory by the project's path. In a sandbox the checkout has that path, and
// they are seeded. Without one it has another, so they are passed as flags.

const SEEDED = [
  ...["CLAUDE.md", "rules", "skills", "agents", "commands", "hooks", "output-styles"],
  ...[
    "remote-settings.json",
    "policy-limits.json",
    "plugins/installed_plugins.json",
    "plugins/known_marketplaces.json",
  ],
];
const VARIABLES = [
  ...[...ANTHROPIC.env, "CLAUDE_*", "DISABLE_*", "ENABLE_TOOL_SEARCH", "MAX_*_TOKENS"],
  ...["API_TIMEOUT_MS", "BASH_*_TIMEOUT_MS", "BASH_MAX_OUTPUT_LENGTH", "MCP_*TIMEOUT"],
];
/** Of a variable as `NAME=value`. */
const LOOKS_SECRET = /^\w*(?:key|token|secret|passw|credential|auth|headers|_pat\b|dsn|webhook)|:\/\/[^/@]*@/i;
/** Commands that work only with the person's own files and terminal. */
const ONLY_AT_HOME = ["statusLine", "awsAuthRefresh", "gcpAuthRefresh", "otelHeadersHelper", "autoMemoryDirectory"];
const ACCOUNT = /^(?:oauthAccount|primaryApiKey|customApiKeyResponses|hasCompletedOnboarding|userID)$/;
const CHOICES = /^(?:hasTrustDialogAccepted|hasClaudeMdExternalIncludes\w+|(?:en|dis)abledMcp\w+|allowedTools)$/;
const MANAGED = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
const PATH_RULE = /^(Read|Edit|Write)\((!?)(.+)\)$/s;

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

export const claudeHost: Host = {
  asAtHome(start): AsAtHome {
    const { project } = start;
    const layers = layersOf(start);
    if (project && !start.isSandboxed) writeParents(project);
    const patterns = project ? rulesOf(layers, "deny", project).filter(({ tool }) => tool === "Read") : [];
    const denied = ignore().add(patterns.map(({ pattern, isException }) => (isException ? `!${pattern}` : pattern)));
    return {
      isDenied: (path) => project?.homes.some((home) => denied.ignores(join(home, path).slice(1))) === true,
      hooks: layers.flatMap(({ settings }) => stringsNamed(settings.hooks, /^command$/)),
    };
  },
  seed,
  login: {
    path: () => join(claudeFolder(), ".credentials.json"),
    name: ".claude/.credentials.json",
    // The same file has the logins of the person's MCP servers.
    lent: ({ claudeAiOauth: login }) => (login ? { claudeAiOauth: { ...tableAt(login), refreshToken: "" } } : {}),
    expiries: ({ claudeAiOauth: login }) => (login ? [["claude", Number(at(login, "expiresAt") ?? Infinity)]] : []),
    marginMs: 4.5 * 60_000,
    renew: () => runOutside(["claude", "auth", "status"]),
  },
  callsHome:
    /(?:^|\.)(?:anthropic\.com|claude\.ai|claude\.com|datadoghq\.com|sentry\.io|growthbook\.io|statsigapi\.net)$/,
};

/** One file of settings. */
interface Layer {
  settings: Table;
  /** For a project's file, its folder from the top. */
  folder?: string;
  isShared?: boolean;
}

/** From the weakest to the strongest. The project's are read in the checkout, which has the person's version. */
function layersOf({ project, args }: Pick<Start, "project" | "args">): Layer[] {
  const ofProject = (project ? [...new Set(["", project.prefix])] : []).flatMap((folder) => {
    const read = (name: string): Table => readSettings(join(project?.top ?? "", folder, ".claude", name));
    const shared = folder === project?.prefix ? [{ settings: read("settings.json"), folder, isShared: true }] : [];
    return [...shared, { settings: read("settings.local.json"), folder }];
  });
  const managed = globSync(["managed-settings.json", "managed-settings.d/*.json"], { cwd: MANAGED, absolute: true });
  return [
    { settings: readSettings(join(claudeFolder(), "settings.json")) },
    ...ofProject,
    { settings: flagSettings({ project, args }) },
    ...[...managed, join(claudeFolder(), "remote-settings.json")].map((path) => ({ settings: readSettings(path) })),
  ];
}

/** What the person passes as `--settings`. Only the last such flag counts, so ours must hold theirs. */
export function flagSettings({ project, args }: Pick<Start, "project" | "args">): Table {
  const words = args.flatMap((arg) => (arg.startsWith("--settings=") ? ["--settings", arg.slice(11)] : [arg]));
  const value = words.includes("--settings") ? (words[words.lastIndexOf("--settings") + 1] ?? "") : "{}";
  if (value.trimStart().startsWith("{")) return parseSettings(value);
  return readSettings(resolveFrom(project ? join(project.homes.at(-1) ?? "", project.prefix) : ".", value));
}

export function forbidsBypass(start: Start): boolean {
  return layersOf(start).some(
    ({ settings }) => at(settings, "permissions", "disableBypassPermissionsMode") === "disable",
  );
}

function readState(): Table {
  return parseSettings(textOf(join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json")));
}

/** What the person has chosen for this project. A folder above it doesn't count. */
function choicesFor(project: Project): Table {
  const entries = namesAtHome(project).map((name) => tableAt(readState(), "projects", name));
  return Object.assign({}, ...entries.reverse());
}

function memoryOf(project: Project, layers: Layer[]): string {
  const named = layers.flatMap(({ settings, isShared }) =>
    isShared ? [] : stringsAt(settings, "autoMemoryDirectory"),
  );
  const usual = join(claudeFolder(), "projects", (project.homes[0] ?? "").replace(/[^a-zA-Z0-9]/g, "-"), "memory");
  return resolveFrom(homedir(), named.at(-1) ?? usual);
}

/** A rule about files, as it applies in one of the person's checkouts. */
interface FileRule {
  tool: string;
  /** As in a `.gitignore` for the whole disk. */
  pattern: string;
  /** Claude Code applies it to any folder that it starts in. */
  isRelative: boolean;
  isException: boolean;
}

function rulesOf(layers: Layer[], kind: "deny" | "ask", project: Project): FileRule[] {
  const from = (start: string, rest: string): string => posix.join(start.replace(/[\\*?[]/g, "\\$&"), rest);
  const patternOf = (path: string, home: string, folder: string | undefined): string => {
    if (path.startsWith("//")) return path.slice(1);
    if (path.startsWith("~/")) return from(homedir(), path.slice(1));
    if (path.startsWith("/")) return from(folder === undefined ? claudeFolder() : join(home, folder), path);
    // A bare name counts at any depth.
    const name = path.replace(/^\.\//, "");
    return from(join(home, project.prefix), /\/./.test(name) ? name : `**/${name}`);
  };
  return layers.flatMap(({ settings, folder }) =>
    stringsAt(settings, "permissions", kind).flatMap((rule) => {
      const [, tool, not, path] = PATH_RULE.exec(rule) ?? [];
      if (tool === undefined || path === undefined) return [];
      const kinds = { tool, isRelative: !/^~?\//.test(path), isException: not === "!" };
      return project.homes.map((home) => ({ ...kinds, pattern: patternOf(path, home, folder) }));
    }),
  );
}

/** The same pattern for a checkout, if it leads into the project. It may have wildcards on the way there. */
function moved(pattern: string, { homes, seenAt }: Project): string[] {
  const rests = (parts: string[], [name, ...deeper]: string[]): string[][] => {
    const [part, ...more] = parts;
    if (name === undefined) return [parts];
    if (part === undefined) return [[]];
    if (part === "**") return [...rests(more, [name, ...deeper]), ...rests(parts, deeper)];
    return ignore().add(part).ignores(name) ? rests(more, deeper) : [];
  };
  const names = (path: string): string[] => path.split("/").filter(Boolean);
  const inProject = homes.flatMap((home) => rests(names(pattern), names(home)));
  // A rule that covers all of the project is there to keep other agents out of it.
  return inProject.filter((rest) => rest.some((part) => part !== "**")).map((rest) => posix.join(seenAt, ...rest));
}

/** The settings and MCP servers that give a checkout what its path would give it at home. */
export function claudeFlags(start: Start, scratch: string): { settings: Table; servers: Table } {
  const { project, isSandboxed } = start;
  if (!project) return { settings: {}, servers: {} };
  const layers = layersOf(start);
  const [deny, ask] = (["deny", "ask"] as const).map((kind) => {
    const files = rulesOf(layers, kind, project).flatMap(({ tool, pattern, isRelative, isException }) => {
      // Without a sandbox, the person's own copy of the file is within reach too.
      const patterns = [...(isSandboxed ? [] : [pattern]), ...(isRelative ? [] : moved(pattern, project))];
      return isException ? [] : patterns.map((one) => `${tool}(/${one})`);
    });
    const others = layers.flatMap(({ settings }) => stringsAt(settings, "permissions", kind));
    return [
      ...new Set([
        ...files,
        ...relocated(
          others.filter((rule) => !PATH_RULE.test(rule)),
          project,
        ),
      ]),
    ];
  });
  if (isSandboxed) return { settings: { permissions: { deny, ask } }, servers: {} };

  const choices = choicesFor(project);
  const trusted = choices.hasTrustDialogAccepted === true ? layers.filter(({ isShared }) => isShared) : [];
  const granted = (key: string): string[] => trusted.flatMap(({ settings }) => stringsAt(settings, "permissions", key));
  const disabled = stringsAt(choices, "disabledMcpServers");
  // A copy, since what an agent adds to it would reach the person's own sessions.
  const memory = join(scratch, "memory");
  ifExists(() => cpSync(memoryOf(project, layers), memory, { recursive: true, dereference: true }));
  return {
    settings: {
      permissions: {
        deny,
        ask,
        // In a project's file, one slash means the project.
        allow: granted("allow").map((rule) => rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, "$1(./")),
        additionalDirectories: granted("additionalDirectories").map((one) =>
          resolveFrom(namesAtHome(project)[0] ?? "", one),
        ),
      },
      disabledMcpjsonServers: stringsAt(choices, "disabledMcpjsonServers"),
      deniedMcpServers: disabled.map((serverName) => ({ serverName })),
      autoMemoryDirectory: memory,
    },
    servers: without(tableAt(choices, "mcpServers"), ...disabled),
  };
}

/** Claude Code loads these from every folder above the project. */
const ABOVE = {
  "CLAUDE.md": ["CLAUDE.md", ".claude/CLAUDE.md"],
  "CLAUDE.local.md": ["CLAUDE.local.md"],
  "AGENTS.md": ["AGENTS.md"],
  ".claude/rules/above.md": [".claude/rules"],
};

/** What is in `~/.claude` is the person's own, and is loaded wherever it starts. */
function instructionsIn(folders: string[], names = Object.values(ABOVE).flat()): string[] {
  return filesIn(folders, names).filter((path) => !isInside(join(homedir(), ".claude"), path));
}

/** What is imported from outside the project, which Claude Code loads only once the person has agreed. */
function externalImports(project: Project): string[] {
  if (choicesFor(project).hasClaudeMdExternalIncludesApproved !== true) return [];
  const above = instructionsIn(parentsOf(project));
  return withImports([...project.imported, ...above]).filter((path) => !above.includes(path));
}

function writeParents(project: Project): void {
  const missed = missedParents(project);
  for (const [name, names] of Object.entries(ABOVE)) writeAbove(project, name, instructionsIn(missed, names));
  writeAbove(project, ".claude/rules/imported.md", externalImports(project));
  writeAbove(project, ".mcp.json", filesIn(missed, [".mcp.json"]).slice(-1));
}

async function seed(home: PrivateHome, start: Start): Promise<Seeded> {
  const { project } = start;
  const [folder, layers, choices] = [claudeFolder(), layersOf(start), project && choicesFor(project)];
  const counted = layers.filter(({ isShared }) => !isShared || choices?.hasTrustDialogAccepted === true);
  const variables: Table = Object.assign({}, process.env, ...counted.map(({ settings }) => tableAt(settings.env)));
  const uses = (cloud: string): boolean => /^(?:1|true|yes|on)$/i.test(String(variables[`CLAUDE_CODE_USE_${cloud}`]));
  const access = joined(
    { env: VARIABLES, network: ANTHROPIC.network },
    uses("BEDROCK") ? bedrock(home, variables) : {},
    uses("VERTEX") ? vertex(variables) : {},
    uses("FOUNDRY") ? { network: [`${variables.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`] } : {},
  );
  const isForModel = (name: string): boolean => isNamed(name, access.env);

  copyEntries(home, folder, ".claude", SEEDED);
  const own = without(layers[0]?.settings ?? {}, ...ONLY_AT_HOME);
  own.env = filtered(tableAt(own.env), (name, value) => isForModel(name) || !LOOKS_SECRET.test(`${name}=${value}`));
  for (const helper of ["apiKeyHelper", "awsCredentialExport"]) {
    if (typeof own[helper] !== "string") continue;
    home.write(`.claude/${helper}`, await keyFrom(own[helper]));
    own[helper] = `cat ~/.claude/${helper}`;
  }
  home.write(".claude/settings.json", JSON.stringify(own));
  const kept = filtered(choices ?? {}, (key) => CHOICES.test(key));
  const projects = project ? { [project.seenAt]: kept, [join(project.seenAt, project.prefix)]: kept } : {};
  const account = filtered(readState(), (key) => ACCOUNT.test(key));
  for (const key of stringsAt(account, "primaryApiKey")) maskKey(key, ".claude.json");
  home.write(".claude.json", JSON.stringify({ ...account, projects }));
  if (project) {
    const name = project.seenAt.replace(/[^a-zA-Z0-9]/g, "-");
    home.copy(memoryOf(project, layers), join(".claude/projects", name, "memory"));
  }

  const instructions = filesIn([folder], ["CLAUDE.md", "rules"]);
  const above = project ? [...instructionsIn(parentsOf(project)), ...externalImports(project)] : [];
  return {
    ...joined(access, {
      network: serversIn(filtered(variables, isForModel)),
      read: [
        ...withImports(instructions).slice(instructions.length),
        ...above,
        ...["cache", "marketplaces"].map((name) => join(folder, "plugins", name)),
      ],
    }),
    variables: { CLAUDE_CONFIG_DIR: undefined, CLAUDE_CODE_OAUTH_REFRESH_TOKEN: undefined },
  };
}
