import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { ifExists } from "../files.ts";
import { endingText, hasSucceeded, runProcess } from "../process.ts";
import type { Access } from "../sandbox.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import { PNPM_STORE } from "./homes.ts";
import { type Mount, shown } from "./mounts.ts";
import { readRegistries } from "./registries.ts";
import { replacement, systemMounts } from "./system.ts";
import { findProgram, toolchains } from "./toolchains.ts";
import { harmlessVariables } from "./variables.ts";

const PROBE_LIMIT_MS = 60_000;

const FIXES = [
  "Debian: sudo apt-get install bubblewrap",
  "Ubuntu 24.04 and later: sudo apt-get install bubblewrap && sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
  "Fedora: sudo dnf install bubblewrap",
  "Docker: install it, and docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined. Or, if the container is sandbox enough: export MISSION_SANDBOX=off",
  "macOS, which has none yet: export MISSION_SANDBOX=off",
];

export interface Opening extends Access {
  /** A folder of the runner's own, for the files that stand in for the person's. */
  folder: string;
  /** The person's checkouts of the project. */
  project?: string[];
  /** Folders that stay hidden, though one above them is shown. */
  hide?: string[];
  /** The texts of the project's settings for package managers, by name. */
  projectFiles?: Map<string, string>;
  /** More files for the home folder, by name. */
  homeFiles?: Record<string, string>;
}

/** Makes a sandbox with no checkout in it, and tries it. Throws a `RefusalError` if this machine can't. */
export async function openSandbox(opening: Opening): Promise<Bubblewrap> {
  const { folder, project = [], hide = [], projectFiles = new Map(), homeFiles = {} } = opening;
  if (process.platform !== "linux") throw noSandbox("It is built on bubblewrap, which runs only on Linux.");
  const program = findProgram("bwrap");
  if (program === undefined) throw noSandbox("It is built on bubblewrap, and there is no `bwrap` on the PATH.");

  const registries = readRegistries(projectFiles);
  const files = new Map(registries.files.map(({ path, text }) => [path, text]));
  for (const [name, text] of Object.entries(homeFiles)) files.set(join(homedir(), name), text);
  // Left to choose, pnpm keeps its store in the checkout, since it can't link files from another mount.
  const [pnpmSettings, store] = [join(homedir(), ".config/pnpm/rc"), join(homedir(), PNPM_STORE)];
  files.set(pnpmSettings, `${files.get(pnpmSettings) ?? ""}\nstore-dir=${store}\n`);
  const mounts = [
    ...systemMounts(folder),
    ...[...new Set([...toolchains(project), ...registries.paths])].flatMap(shown),
    ...Array.from(files, ([path, text]) => replacement(folder, path, text)),
    ...[...project, ...hide].map((at): Mount => ({ kind: "hidden", at })),
  ];
  // Claude Code reads the first. With the second, a mission that is run inside makes no sandbox of its own.
  const own = { IS_SANDBOX: "1", MISSION_SANDBOX: "off", HOME: homedir(), pnpm_config_store_dir: store };
  const sandbox = new Bubblewrap({ program, folder, mounts, variables: { ...harmlessVariables(), ...own }, hosts: [] })
    .with({ network: registries.hosts })
    .with(opening);

  let said = "";
  const ending = await runProcess({
    command: "true",
    cwd: "/",
    sandbox,
    limit: { ms: PROBE_LIMIT_MS, clock: "awake" },
    onOutput: (chunk) => (said += chunk),
  });
  if (!hasSucceeded(ending)) throw noSandbox(`${said.trim() || endingText(ending)}${knownCause()}`);
  return sandbox;
}

function knownCause(): string {
  const setting = (name: string): string | undefined =>
    ifExists(() => readFileSync(`/proc/sys/${name}`, "utf8").trim());
  if (setting("kernel/apparmor_restrict_unprivileged_userns") === "1")
    return "\nAppArmor forbids user namespaces here.";
  if (setting("kernel/unprivileged_userns_clone") === "0")
    return "\nUser namespaces are off: sudo sysctl -w kernel.unprivileged_userns_clone=1";
  if (setting("user/max_user_namespaces") === "0")
    return "\nUser namespaces are off: sudo sysctl -w user.max_user_namespaces=15000";
  return ["/.dockerenv", "/run/.containerenv"].some(existsSync)
    ? "\nThis is a container, and most forbid namespaces."
    : "";
}

function noSandbox(cause: string): RefusalError {
  const off =
    "With MISSION_SANDBOX=off, or `sandbox: false` in the mission, the agent's code runs as you, with all your files.";
  const lines = [
    `Agents and checks run in a sandbox, and none can be made here. ${cause}`,
    ...FIXES.map((fix) => `- ${fix}`),
    off,
  ];
  return new RefusalError(problem("no-sandbox", lines.join("\n")));
}
