import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, resolve } from "node:path";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import type { Bubblewrap } from "@mission-ledger/system/bubblewrap/bubblewrap";
import { hostOf } from "@mission-ledger/system/bubblewrap/hosts";
import { PROJECT_FILES } from "@mission-ledger/system/bubblewrap/registries";
import { ifExists, readText } from "@mission-ledger/system/files";
import { askGit } from "@mission-ledger/system/git";
import { staysOutOf } from "@mission-ledger/system/untrusted";
import { cacheFolder, type Repository } from "../repository.ts";
import type { Settings } from "./git-folder.ts";
import { programsIn } from "./programs.ts";

const MAX_SETTINGS_BYTES = 1024 * 1024;

/** The parts of a mission that decide what its sandbox has. */
export interface Sandboxed extends Pick<ApprovedMission, "setup"> {
  sandbox?: ApprovedMission["sandbox"] | true;
  criteria?: Pick<Criterion, "check" | "measure">[];
  /** As the mission has them, written or approved. */
  agent?: unknown;
  agents?: unknown;
  judge?: unknown;
  /** The commit of the baseline. What agents have landed since then names no registry. */
  approvedAt?: string | undefined;
}

export function isSandboxed({ sandbox }: Pick<Sandboxed, "sandbox">): boolean {
  return sandbox !== false && process.env.MISSION_SANDBOX?.trim().toLowerCase() !== "off";
}

/** A warning, if sprints would run side by side with nothing between them. */
export function sharedMachine(mission: ApprovedMission): string[] {
  const text =
    "The sandbox is off, so parallel sprints and their checks share ports and /tmp. If the tests use a fixed port or temporary path, a broken commit can pass and a good one fail: set `policy: { parallel: 1 }`.";
  return !isSandboxed(mission) && (mission.policy.parallel ?? 1) > 1 ? [text] : [];
}

/** The sandbox of a mission, before a checkout is put in it. An approval during a run changes it. */
export class MissionSandbox {
  readonly #repository: Repository;
  readonly #settings: Settings;
  readonly #mission: () => Promise<Sandboxed>;
  readonly #warn: (text: string) => void;
  #newest: { key: string; sandbox: Promise<Bubblewrap> } | undefined;

  constructor(
    repository: Repository,
    settings: Settings,
    mission: () => Promise<Sandboxed>,
    warn: (text: string) => void,
  ) {
    this.#warn = warn;
    this.#repository = repository;
    this.#settings = settings;
    this.#mission = mission;
  }

  /** Undefined if it is off. Throws a `RefusalError` if this machine can't make one. */
  async current(): Promise<Bubblewrap | undefined> {
    const mission = await this.#mission();
    if (!isSandboxed(mission)) return undefined;
    const key = JSON.stringify([mission.sandbox, commandsOf(mission), mission.approvedAt]);
    if (this.#newest?.key !== key) this.#newest = { key, sandbox: this.#open(mission) };
    return this.#newest.sandbox;
  }

  async #open(mission: Sandboxed): Promise<Bubblewrap> {
    const { root, top, main, commonDir, cache } = this.#repository;
    const { network, env, read = [] } = typeof mission.sandbox === "object" ? mission.sandbox : {};
    const project = [...new Set([top, main])];
    const isOutside = (path: string): boolean => staysOutOf(project, path);
    // `../sibling` is beside the person's own checkout, wherever the mission's worktree is.
    const roots = [...new Set([root, resolve(main, this.#repository.prefix)])];
    const paths = read.flatMap((entry) => {
      const found = roots.map((from) => resolve(from, entry.replace(/^~(?=\/|$)/, homedir()))).filter(existsSync);
      if (found.length === 0) this.#warn(`\`sandbox.read\` names ${entry}, and there is no such file.`);
      else if (!found.some(isOutside))
        this.#warn(`\`sandbox.read\` names ${entry}, which is in the project. Use \`carry\` for that.`);
      return found;
    });
    for (const entry of network?.filter((one) => !hostOf(one)) ?? [])
      this.#warn(
        `\`sandbox.network\` names ${entry}, which is no host. Write a name, such as github.com or localhost:5432.`,
      );
    const programs = [
      ...commandsOf(mission).flatMap((command) => programsIn(command, root)),
      ...this.#settings.programs,
    ];
    const { openSandbox } = await import("@mission-ledger/system/bubblewrap/open");
    return openSandbox({
      folder: join(cache, "sandbox"),
      project,
      hide: [commonDir, cacheFolder()],
      read: [...paths, ...this.#settings.files].filter(isOutside),
      programs: programs.filter(isOutside),
      network,
      env,
      projectFiles: await this.#projectFiles(mission.approvedAt),
      homeFiles: { ".gitconfig": this.#settings.personal },
    });
  }

  async #projectFiles(approvedAt: string | undefined): Promise<Map<string, string>> {
    const { top, main, prefix } = this.#repository;
    const files = new Map<string, string>();
    for (const name of PROJECT_FILES) {
      for (const path of new Set([name, posix.join(prefix, name)])) {
        const file = [top, main].map((folder) => join(folder, path)).find(existsSync);
        if (file === undefined) continue;
        const isTracked = approvedAt && (await askGit(top, ["ls-files", "--", path]));
        const read = isTracked
          ? { text: (await askGit(top, ["cat-file", "blob", `${approvedAt}:${path}`])) ?? "" }
          : ifExists(() => readText(file, MAX_SETTINGS_BYTES));
        if (read && "text" in read) files.set(name, `${files.get(name) ?? ""}\n${read.text}`);
      }
    }
    return files;
  }
}

function commandsOf({ setup, criteria = [], agent, agents, judge }: Sandboxed): string[] {
  const starters = [agent, agents, judge].flat().map((one) => (one as { acp?: unknown } | undefined)?.acp ?? one);
  const all = [setup, ...criteria.flatMap(({ check, measure }) => [check, measure]), ...starters];
  return all.filter((command) => typeof command === "string");
}
