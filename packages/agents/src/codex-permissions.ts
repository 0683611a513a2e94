import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { hasFlag, type LaunchRequest } from "./preset.ts";
import { codexSetting, codexTrust, relocatedRules, trustedFolders } from "./settings/codex.ts";
import { foldersOf, type Project } from "./settings/host.ts";
import { tableAt } from "./settings/read.ts";

/** Codex refuses `--sandbox` twice, or beside these. */
const SANDBOX_FLAGS = ["--sandbox", "-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo"];
/** The person's rules still apply with it. */
const UNCONFINED = "--dangerously-bypass-approvals-and-sandbox";
/** Its sandbox otherwise refuses every socket. With its proxy on, commands have a loopback, and no host is allowed. */
const OWN_LOOPBACK = [
  "sandbox_workspace_write.network_access=true",
  "features.network_proxy.enabled=true",
  "features.network_proxy.allow_local_binding=true",
];
/** These tools can't run unless they can write their caches. */
const CACHES = ["GOCACHE", "UV_CACHE_DIR", "npm_config_cache", "DENO_DIR", "ZIG_GLOBAL_CACHE_DIR"];

/** The person's arguments, with those that say what Codex may do and whether it trusts the checkout. */
export function codexPermissions(request: LaunchRequest): { args: string[]; env: NodeJS.ProcessEnv } {
  const { role, allow, exchange } = request;
  const { start } = request.prepared;
  const { project, isSandboxed, args } = start;
  // Its own sandbox can't start inside ours. Trust is in the private home.
  if (isSandboxed) return { args: [UNCONFINED, ...withoutSandbox(args)], env: {} };

  const rules = [...relocatedRules(project), ...(allow.includes("*") ? [] : allow.map(ruleFor))];
  const hasRules = project !== undefined && rules.length > 0;
  if (hasRules) addRules(project, rules);
  const { projects, hooks } = codexTrust(project, hasRules ? "trusted" : undefined);
  const trust = Object.entries({ projects, "hooks.state": hooks }).flatMap(([key, table]) =>
    Object.keys(table).length > 0 ? ["-c", `${key}=${inline(table)}`] : [],
  );
  const chosen = (...own: string[]): string[] => [...trust, ...own, ...args];
  if (hasFlag(args, ...SANDBOX_FLAGS)) return { args: chosen(), env: {} };
  if (role === "judge") return { args: chosen("--sandbox", "read-only"), env: {} };
  if (allow.includes("*")) return { args: chosen(UNCONFINED), env: {} };
  // `--sandbox` would take the place of the person's own profile, and of what that denies.
  if (/^[^:]/.test(String(codexSetting(start, "default_permissions") ?? ""))) return { args: chosen(), env: {} };

  const caches = join(project ? dirname(project.top) : exchange, ".caches");
  mkdirSync(caches, { recursive: true });
  const hasOwnNetwork =
    codexSetting(start, "sandbox_workspace_write", "network_access") === true ||
    codexSetting(start, "features", "network_proxy") !== undefined;
  const loopback = hasOwnNetwork ? [] : OWN_LOOPBACK.flatMap((setting) => ["-c", setting]);
  return {
    args: chosen("--sandbox", "workspace-write", "--add-dir", caches, ...loopback),
    env: Object.fromEntries(CACHES.map((name) => [name, join(caches, name.toLowerCase())])),
  };
}

function withoutSandbox(args: string[]): string[] {
  const isValue = (at: number): boolean => ["--sandbox", "-s"].includes(args[at - 1] ?? "");
  return args.filter((arg, at) => !hasFlag([arg], ...SANDBOX_FLAGS) && !isValue(at));
}

/** Only a rule lets one command out of its sandbox. */
function ruleFor(command: string): string {
  const words = command.replace(/ \*$/, "").match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  const pattern = words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  return `prefix_rule(pattern=${JSON.stringify(pattern)}, decision="allow")`;
}

/** Only a trusted folder can hold rules. So a project that the person doesn't trust has its own settings hidden. */
function addRules(project: Project, rules: string[]): void {
  const hidden = trustedFolders(project).length > 0 ? [] : foldersOf(project.top, project.prefix);
  for (const folder of hidden) project.put(relative(project.top, join(folder, ".codex")), undefined);
  project.put(".codex/rules/mission.rules", `${rules.join("\n")}\n`);
}

/** As TOML on one line. */
function inline(value: unknown): string {
  if (tableAt(value) !== value) return JSON.stringify(value);
  const fields = Object.entries(tableAt(value)).map(([key, one]) => `${JSON.stringify(key)}=${inline(one)}`);
  return `{${fields.join(",")}}`;
}
