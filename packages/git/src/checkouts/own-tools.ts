import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { isFile, nearest } from "@mission-ledger/system/files";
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
      ...(sharesCargoBuilds(repository, top) && { CARGO_TARGET_DIR: join(folder, "cargo") }),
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

/** Cargo asks the environment, then the project's settings, those of the folders above the checkout, and the user's. */
function sharesCargoBuilds({ top: home, prefix }: Repository, top: string): boolean {
  const { CARGO_TARGET_DIR, CARGO_BUILD_TARGET_DIR, CARGO_HOME = join(homedir(), ".cargo") } = process.env;
  const named = (folder: string): string | undefined => cargoTargetIn(join(folder, ".cargo"));
  const own = CARGO_TARGET_DIR ?? CARGO_BUILD_TARGET_DIR ?? named(join(home, prefix)) ?? named(home);
  if (own !== undefined) return /^(\/|\.\.)/.test(own);
  return (nearest(dirname(top), (folder) => named(folder) !== undefined) ?? cargoTargetIn(CARGO_HOME)) !== undefined;
}

function cargoTargetIn(settingsFolder: string): string | undefined {
  const file = ["config", "config.toml"].map((name) => join(settingsFolder, name)).find(isFile);
  return file && /^[^#\n]*\btarget-dir["']?\s*=\s*["']([^"']*)/m.exec(readFileSync(file, "utf8"))?.[1];
}
