import { realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { ifExists, isFile } from "@mission-ledger/system/files";
import { resolveFrom } from "@mission-ledger/system/instructions";
import { isInside } from "@mission-ledger/system/paths";
import type { PrivateHome } from "@mission-ledger/system/private-home";
import { learnSecretsIn } from "@mission-ledger/system/secrets";
import ignore from "ignore";
import { globSync } from "tinyglobby";
import {
  type AsAtHome,
  copyEntries,
  foldersOf,
  type Host,
  namesAtHome,
  type Project,
  relocated,
  type Seeded,
  type Start,
} from "./host.ts";
import { GOOGLE, isNamed, joined, serversIn, vertex } from "./models.ts";
import { runOutside } from "./outside.ts";
import { filesIn, parentsOf, withImports } from "./parents.ts";
import { at, filtered, readSettings, stringsAt, stringsNamed, type Table, textOf, upFrom, without } from "./read.ts";

const SEEDED = [
  ...["policies", "commands", "skills", "agents", "hooks", "system.md"],
  ...["google_accounts.json", "mcp-server-enablement.json", "trusted_hooks.json"],
];
const VARIABLES = [...GOOGLE.env, "GOOGLE_CLOUD_PROJECT*", "GOOGLE_CLOUD_LOCATION", "CODE_ASSIST_*"];

function geminiFolder(): string {
  return join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
}

export const geminiHost: Host = {
  asAtHome({ project }, scratch): AsAtHome {
    const own = readSettings(join(geminiFolder(), "settings.json"));
    const isTrusted = project !== undefined && trustOf(project, own);
    const env = { GEMINI_CLI_TRUST_WORKSPACE: String(isTrusted) };
    const ofProject = (name: string): string => join(project?.top ?? "", project?.prefix ?? "", name);
    const layers = [own, ...(isTrusted ? [readSettings(ofProject(".gemini/settings.json"))] : [])];
    const hooks = layers.flatMap((layer) => stringsNamed(layer.hooks, /^command$/));
    const policies = stringsNamed(own, /^(?:policy|adminPolicy)Paths$/).map((path) =>
      resolveFrom(geminiFolder(), path),
    );
    if (!project) return { env, hooks, files: policies };
    const names = layers.flatMap((layer) => stringsAt(layer, "context", "fileName"));
    const ignored = ignore().add(textOf(ofProject(".geminiignore")));
    const prefix = project.prefix && `${project.prefix}/`;
    const slugs = namesAtHome(project).flatMap((name) =>
      stringsAt(readSettings(join(geminiFolder(), "projects.json")), "projects", name),
    );
    const memories = filesIn(
      slugs.map((slug) => join(geminiFolder(), "tmp", slug, "memory")),
      ["MEMORY.md", "GEMINI.md"],
    );
    const rules = policyFiles(policies);
    const moved = relocated(rules.map(textOf), project).map((text, index) => {
      const path = join(scratch, `gemini-policy-${index}.toml`);
      writeFileSync(path, text);
      return path;
    });
    const isIgnored = (path: string): boolean => path.startsWith(prefix) && ignored.ignores(path.slice(prefix.length));
    const unreadable = readingRules(rules);
    const isUnreadable = (path: string): boolean =>
      [path, ...project.homes.map((home) => join(home, path))].some((file) =>
        unreadable.some((rule) => rule.test(`\0"file_path":"${file}"\0`)),
      );
    return {
      env,
      hooks,
      // The flag takes the place of the policies that it would find by itself.
      flags: moved.length === 0 ? [] : [...rules, ...moved].flatMap((path) => ["--policy", path]),
      isDenied: (path) => isIgnored(path) || isUnreadable(path),
      files: [
        ...policies,
        ...(moved.length > 0 ? rules : []),
        ...filesIn(
          project.homes.flatMap((home) => foldersOf(home, project.prefix)),
          names,
        ),
      ],
      memory: isTrusted ? textOf(memories[0] ?? "") : "",
    };
  },
  seed,
  login: {
    path: () => join(geminiFolder(), "oauth_creds.json"),
    name: ".gemini/oauth_creds.json",
    // It keeps a token in memory until that expires.
    lent: ({ access_token }) => ({ access_token, expires_in: 0 }),
    // The one kind of Google's login files that names its token server, and needs nothing else.
    fetchedFrom: (url) => ({ type: "external_account_authorized_user", token_url: url, refresh_token: "" }),
    expiries: ({ expiry_date: expires }) => [["gemini", Number(expires ?? Infinity)]],
    marginMs: 4.5 * 60_000,
    // It logs in first, and finds none in an empty folder.
    renew: () =>
      runOutside(["gemini", "--list-sessions"], { env: { GEMINI_CLI_TRUST_WORKSPACE: "true", NO_BROWSER: "true" } }),
  },
  callsHome: /^(?:play|www|monitoring|logging|cloudtrace)\.googleapis\.com$/,
};

function policyFiles(named: string[]): string[] {
  const paths = named.length > 0 ? named : [join(geminiFolder(), "policies")];
  return paths.flatMap((path) => (isFile(path) ? path : globSync("*.toml", { cwd: path, absolute: true })));
}

/** The patterns of the arguments with which `read_file` is denied. */
function readingRules(files: string[]): RegExp[] {
  const rules = files.flatMap((file) => [readSettings(file).rule].flat());
  const denials = rules.filter(
    (rule) =>
      at(rule, "decision") === "deny" &&
      stringsAt(rule, "toolName").some((name) => name === "read_file" || name === "*"),
  );
  return denials
    .flatMap((rule) => stringsAt(rule, "argsPattern"))
    .flatMap((pattern) => {
      try {
        return new RegExp(pattern.replace(/^\(\?i\)/, ""), pattern.startsWith("(?i)") ? "i" : "");
      } catch {
        // Its patterns are RE2's, which has forms that JavaScript lacks.
        return [];
      }
    });
}

/** The longest rule that covers a folder decides. */
function trustOf({ homes, prefix }: Project, settings: Table): boolean {
  const { GEMINI_CLI_TRUST_WORKSPACE: forced, GEMINI_CLI_TRUSTED_FOLDERS_PATH: path } = process.env;
  if (forced === "true" || forced === "false") return forced === "true";
  if (at(settings, "security", "folderTrust", "enabled") === false) return true;
  const rules = Object.entries(readSettings(path || join(geminiFolder(), "trustedFolders.json")));
  const covers = ([folder, level]: [string, unknown], home: string): boolean => {
    const named = level === "TRUST_PARENT" ? dirname(folder) : folder;
    return upFrom(join(home, prefix)).includes(ifExists(() => realpathSync(named)) ?? named);
  };
  rules.sort(([a], [b]) => b.length - a.length);
  const [, level] = homes.flatMap((home) => rules.filter((rule) => covers(rule, home)))[0] ?? [];
  return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
}

/** It takes its key from the nearest `.env`. A project's may name no server, since an agent could have written it. */
function variablesInFiles(project: Project | undefined): Record<string, string> {
  const inProject = project?.homes.flatMap((home) => foldersOf(home, project.prefix).reverse()) ?? [];
  const folders = [...inProject, ...(project ? parentsOf(project).reverse() : []), dirname(geminiFolder())];
  const [file = ""] = filesIn(folders, [".gemini/.env", ".env"]);
  const lines = textOf(file).matchAll(/^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']*)/gm);
  const names = inProject.some((folder) => isInside(folder, file)) ? ["*_API_KEY", "GOOGLE_CLOUD_*"] : ["*"];
  const wanted = Array.from(lines, ([, name = "", value = ""]): [string, string] => [name, value]).filter(
    ([name]) => isNamed(name, VARIABLES) && isNamed(name, names) && process.env[name] === undefined,
  );
  learnSecretsIn(file, textOf(file));
  return Object.fromEntries(wanted);
}

async function seed(home: PrivateHome, { project }: Start): Promise<Seeded> {
  const folder = geminiFolder();
  const settings = readSettings(join(folder, "settings.json"));
  const names = ["GEMINI.md", ...stringsAt(settings, "context", "fileName")];
  copyEntries(home, folder, ".gemini", [...SEEDED, ...names]);
  home.copy(join(homedir(), ".agents/skills"), ".agents/skills");
  home.write(".gemini/settings.json", JSON.stringify(without(settings, "mcpServers", "telemetry")));
  const inFiles = variablesInFiles(project);
  const variables = { ...process.env, ...inFiles };
  const [method = ""] = stringsAt(settings, "security", "auth", "selectedType");
  const instructions = filesIn([folder], names);
  return {
    ...joined(
      {
        env: VARIABLES,
        network: GOOGLE.network,
        read: [join(folder, "extensions"), ...withImports(instructions).slice(instructions.length)],
      },
      { network: serversIn(filtered(variables, (name) => isNamed(name, VARIABLES))) },
      method === "vertex-ai" || variables.GOOGLE_GENAI_USE_VERTEXAI === "true" ? vertex(variables) : {},
    ),
    variables: { ...inFiles, GEMINI_CLI_HOME: undefined, GEMINI_SANDBOX: "false" },
  };
}
