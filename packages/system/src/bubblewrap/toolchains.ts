import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { folderWith } from "../files.ts";
import { foldersAbove, isInside } from "../paths.ts";
import { staysOutOf } from "../untrusted.ts";

// Which of the person's folders hold programs. A program needs more than its own file, and the folder around it may
// hold anything: `~/.cargo` has a token beside `bin`. So a folder is shown whole only if it is known to be a toolchain.

/** In the home folder. Version managers, and what they need to choose a version. */
const USUAL = [
  ...[".nvm", ".volta", ".fnm", ".nodenv", ".pyenv", ".rbenv", ".rvm", ".rustup", ".goenv", ".jenv", ".asdf", ".ghcup"],
  ...[
    ".sdkman/candidates",
    ".local/lib",
    ".opam",
    ".tool-versions",
    ".config/mise",
    ".local/state/mise/trusted-configs",
  ],
  ...["mise", "fnm", "pipx", "uv/python", "uv/tools"].map((name) => `.local/share/${name}`),
];
/** Each holds browsers. The folder itself stays writable, so that `setup` can add one. */
const BROWSERS = [".cache/ms-playwright", ".cache/puppeteer", ".cache/Cypress"];
/** Each names a toolchain, or a file of certificates. */
export const PATH_VARIABLES = [
  ...["NVM_DIR", "VOLTA_HOME", "FNM_DIR", "PYENV_ROOT", "RBENV_ROOT", "RUSTUP_HOME", "ASDF_DIR", "ASDF_DATA_DIR"],
  ...["MISE_DATA_DIR", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "ANDROID_HOME", "ANDROID_SDK_ROOT", "CUDA_HOME"],
  ...["HOMEBREW_PREFIX", "VIRTUAL_ENV", "CONDA_PREFIX", "PLAYWRIGHT_BROWSERS_PATH", "PIP_FIND_LINKS", "UV_FIND_LINKS"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"],
  ...["REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "npm_config_cafile", "NPM_CONFIG_CAFILE"],
];
/** They choose a version for every folder below them. */
export const VERSION_FILES = [
  ...[".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".nvmrc", ".node-version"],
  ...[".python-version", ".ruby-version", ".go-version", ".java-version", "rust-toolchain", "rust-toolchain.toml"],
];
/** One of these marks a folder as a virtual environment, a conda environment, Go, a JDK, Homebrew or Flutter. */
const WHOLE_IF = ["pyvenv.cfg", "conda-meta", "pkg/tool", "jmods", "lib/modules", "Cellar", "bin/flutter"];
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "boot", "conf"];

/** `project` is left out, with all that it links to: an agent's commit may have put a link there. */
export function toolchains(project: string[]): string[] {
  const home = homedir();
  const isOutside = (path: string): boolean => isAbsolute(path) && staysOutOf(project, path);
  const onPath = [...new Set(pathFolders())].filter(isOutside);
  const linked = onPath
    .flatMap((folder) => entriesOf(folder, "links"))
    .filter((link) => !realPathOf(link).every(isInSystem) && isOutside(link))
    .flatMap(realPathOf);
  // So that an agent can ask `mission` itself, however that is started.
  const runner = realPathOf(process.argv[1] ?? "").filter((file) => basename(file) === "mission.cjs");
  return [
    ...USUAL.map((name) => join(home, name)),
    ...BROWSERS.flatMap((name) => entriesOf(join(home, name), "folders")),
    ...PATH_VARIABLES.flatMap((name) => process.env[name] ?? []),
    ...project.flatMap(foldersAbove).flatMap((folder) => VERSION_FILES.map((name) => `${folder}/${name}`)),
    ...onPath.flatMap((folder) => [folder, ...realPathOf(folder)]).flatMap(withLibraries),
    ...[process.execPath, ...runner, ...linked].filter((file) => !isInSystem(file)).flatMap(installationOf),
  ].filter((path) => isOutside(path) && !holdsHome(path));
}

/** A program's file and what it needs, by its path or its name on the PATH. */
export function programFiles(program: string): string[] {
  const file = findProgram(program);
  return file === undefined ? [] : [file, ...realPathOf(file).flatMap(installationOf)];
}

export function findProgram(program: string): string | undefined {
  return (isAbsolute(program) ? [program] : pathFolders().map((folder) => join(folder, program))).find(existsSync);
}

function pathFolders(): string[] {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder));
}

function installationOf(file: string): string[] {
  const folder = dirname(file);
  const packages = /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
  if (packages) return [packages];
  if (basename(folder) === "bin") return withLibraries(folder);
  // A package that is linked from its source, as `npm link` does.
  const linked = /\.[cm]?js$/.test(file) ? folderWith(folder, "package.json") : undefined;
  if (linked && !holdsHome(linked))
    return [relative(linked, file).replace(/\/.*/, ""), "package.json", "node_modules"].map((name) =>
      join(linked, name),
    );
  const isOwnFolder = /^\/opt\/.|\/\.local\/(share|lib|opt)\/./.test(folder) && !holdsHome(folder);
  return [isOwnFolder ? folder : file];
}

function withLibraries(folder: string): string[] {
  const prefix = dirname(folder);
  if (basename(folder) === ".bin" && basename(prefix) === "node_modules") return [prefix];
  if (!/^s?bin$/.test(basename(folder)) || holdsHome(prefix)) return [folder];
  if (WHOLE_IF.some((name) => existsSync(join(prefix, name)))) return [prefix];
  // `~/.local/share` holds every program's data, and its logins.
  const beside = basename(prefix) === ".local" ? ["lib"] : BESIDE_BIN;
  return [folder, ...beside.map((name) => join(prefix, name))];
}

function isInSystem(path: string): boolean {
  return isInside("/usr", path);
}

function holdsHome(folder: string): boolean {
  return folder === "/" || isInside(resolve(folder), homedir());
}

function entriesOf(folder: string, kind: "links" | "folders"): string[] {
  const isWanted = (entry: import("node:fs").Dirent): boolean =>
    kind === "links" ? entry.isSymbolicLink() : entry.isDirectory() && !entry.name.startsWith(".");
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(isWanted)
      .map(({ name }) => join(folder, name));
  } catch {
    // The PATH may name a folder that is gone, or is another user's.
    return [];
  }
}

function realPathOf(path: string): string[] {
  return existsSync(path) ? [realpathSync.native(path)] : [];
}
