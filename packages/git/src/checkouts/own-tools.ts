import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { ifExists } from "@mission-ledger/system/files";
import { remove } from "@mission-ledger/system/untrusted";
import type { Repository } from "../repository.ts";
import { redirectedEnvironment } from "./git-folder.ts";
import { layerVariables, makeLayer, makeUserBase, outsideEnvironment } from "./python-layer.ts";

const MISE_FILES = ["mise.toml", ".mise.toml", ".mise/config.toml", ".config/mise.toml"];

/**
 * Some tools keep a project's packages or builds in one place for all its checkouts, and would measure one checkout with
 * another's code. Each checkout gives them a folder of its own instead, beside its files.
 */
export class OwnTools {
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  /** The active Python environment, if it is outside the repository. */
  readonly outside: string | undefined;
  readonly #repository: Repository;
  readonly #python: string;

  constructor(repository: Repository, folder: string, top: string) {
    this.folder = folder;
    this.outside = outsideEnvironment(repository);
    this.#repository = repository;
    this.#python = join(folder, "python");
    const redirected = redirectedEnvironment(repository, top);
    const path = redirected.PATH ?? process.env.PATH ?? "";
    this.env = {
      ...(sharesCargoBuilds() && { CARGO_TARGET_DIR: join(folder, "cargo") }),
      // mise reads no settings from a folder that it hasn't been told to trust.
      ...(MISE_FILES.some((name) => existsSync(join(repository.top, name))) && { MISE_TRUSTED_CONFIG_PATHS: top }),
      ...redirected,
      ...(this.outside
        ? layerVariables(this.outside, this.#python, path)
        : { PYTHONUSERBASE: this.#python, PATH: [path, join(this.#python, "bin")].join(delimiter) }),
    };
  }

  /** Takes away all that was installed. Editable installs are made to lead to `appearsAt`. */
  async renew(appearsAt: string): Promise<void> {
    remove(this.#python);
    if (this.outside) makeLayer(this.outside, this.#python, this.#repository, appearsAt);
    else await makeUserBase(this.#python, this.#repository, appearsAt);
  }
}

function sharesCargoBuilds(): boolean {
  const { CARGO_TARGET_DIR, CARGO_BUILD_TARGET_DIR, CARGO_HOME = join(homedir(), ".cargo") } = process.env;
  const settings = ifExists(() => readFileSync(join(CARGO_HOME, "config.toml"), "utf8")) ?? "";
  const folder = CARGO_TARGET_DIR ?? CARGO_BUILD_TARGET_DIR;
  return folder === undefined ? /^\s*(build\.)?target-dir\s*=/m.test(settings) : /^(\/|\.\.)/.test(folder);
}
