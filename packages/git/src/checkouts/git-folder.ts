import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { errorCode, hasModes, ifExists } from "@mission-ledger/system/files";
import { askGit, git, nulSeparated, tryGit } from "@mission-ledger/system/git";
import { isInside } from "@mission-ledger/system/paths";
import { placeIn, remove } from "@mission-ledger/system/untrusted";
import { DETACHED, OWN_IDENTITY, type Repository } from "../repository.ts";
import { programsIn } from "./programs.ts";

// A private checkout's `.git` is written from nothing each time that it is used. So whatever an agent did in there
// (a merge left open, a lock, its own hooks or filters, `rm -rf`) needs no undoing.

/** A file in `.git` that names the mission's home. */
const HOME_NOTE = "mission-home";

/** Settings that lead to a remote, or that describe the person's own `.git` and working tree. */
const NOT_COPIED =
  /^(remote|remotes|branch|url|credential|http|submodule|extensions|include|includeif|safe|index|maintenance)\.|^core\.(worktree|bare|repositoryformatversion|hookspath)$/;
const HOLDS_A_LOGIN = /(token|pass(word)?|secret|key)\n|\n.*:\/\/[^/\s]*:[^/\s]*@/is;
/** Commands that git runs without being asked, at home too. */
const RUN_BY_GIT = /^(filter\..+\.(clean|smudge|process)|core\.fsmonitor|gpg\.(.+\.)?program)$/;
/** Commands that it runs only in a private checkout. */
const RUN_IN_A_CHECKOUT = /^(hook\..+\.command|merge\..+\.driver)$/;
const NAMES_A_FILE = /^(core\.(excludesfile|attributesfile)|commit\.template)$/i;
const FIXED: Setting[] = [
  ...["sparseCheckout", "fsmonitor", "splitIndex", "untrackedCache", "ignoreStat"].map(
    (name): Setting => [`core.${name}`, "false"],
  ),
  // With less, an edit that keeps a file's size and time would go unseen.
  ["core.trustCtime", "true"],
  ["core.checkStat", "default"],
  // The key stays outside, where the commit that lands is signed.
  ["commit.gpgSign", "false"],
  ["tag.gpgSign", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["rerere.enabled", "false"],
  ["submodule.active", "."],
  // A file that the person has only as a pointer stays one here.
  ["lfs.skipdownloaderrors", "true"],
];
/** The attributes and ignore rules that aren't committed, and the keys of git-crypt's filter. */
const COPIED_FILES = ["shallow", "info/attributes", "info/exclude", "git-crypt"];
/** These name places of the person's, even if the repository happens to hold them. */
const NOT_REDIRECTED = /^(HOME|TMPDIR|OLDPWD|_|(XDG|GIT|MISSION)_.*)$/;

type Setting = [key: string, value: string];

/** What a private checkout takes from the person's repository. */
export interface Settings {
  config: string;
  /** Empty, unless git knows of nobody to commit as. */
  identity: NodeJS.ProcessEnv;
  signs: boolean;
  /** The folder of the person's hooks, unless it is outside the repository, and where a checkout has it. */
  hooks: { from: string | undefined; to: string };
  /** Whether the config names any. Git itself then says which of them run. */
  hasConfiguredHooks: boolean;
  /** The programs that git or a hook runs, by their paths. */
  programs: string[];
  /** The project's own files among them that git runs at home too, from the top. An agent may not change them. */
  runAtHome: string[];
  /** The other files that git reads, such as the person's ignore rules and a folder of hooks outside the repository. */
  files: string[];
  /** A global config that says who the person is, for tests that make repositories. */
  personal: string;
  /** Those that the branch reaches, in the format of `packed-refs`. Builds read a version from them. */
  tags: string;
  /** The remote that a partial clone fetches from. */
  promisor: string | undefined;
}

export async function readSettings(repository: Repository, branch = "HEAD"): Promise<Settings> {
  const { top } = repository;
  const [listing, tags = "", format, identity, signs, hooksPath] = await Promise.all([
    git(top, ["config", "--list", "-z"], { hooks: true }),
    askGit(top, ["for-each-ref", "--format=%(objectname) %(refname)", `--merged=${branch}`, "refs/tags"]),
    repository.git(["rev-parse", "--show-object-format"]),
    tryGit(top, ["var", "GIT_COMMITTER_IDENT"]),
    askGit(top, ["config", "--type=bool", "commit.gpgsign"]),
    askGit(top, ["config", "--type=path", "core.hooksPath"], { hooks: true }),
  ]);
  const theirs = nulSeparated(listing).map((row): Setting => {
    const [key = "", ...value] = row.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
  const hooks = hooksOf(repository, hooksPath);
  const settings: Setting[] = [
    ["core.repositoryformatversion", format === "sha1" ? "0" : "1"],
    ...(format === "sha1" ? [] : [["extensions.objectformat", format] satisfies Setting]),
    // Git looks for these under XDG_CONFIG_HOME, which a sandbox doesn't have.
    ["core.excludesFile", join(personalFolder(), "ignore")],
    ["core.attributesFile", join(personalFolder(), "attributes")],
    ...theirs.filter((one) => !NOT_COPIED.test(one[0]) && !HOLDS_A_LOGIN.test(one.join("\n"))),
    ...(hooksPath === undefined ? [] : [["core.hooksPath", hooks.to] satisfies Setting]),
    ...FIXED,
  ];
  const promisor = theirs.map(([key]) => /^remote\.(.+)\.promisor$/.exec(key)?.[1]).find(Boolean);
  const valuesOf = (keys: RegExp): string[] => theirs.flatMap(([key, value]) => (keys.test(key) ? value : []));
  // A command often finds the top for itself, and goes on from there.
  const programsOf = (keys: RegExp): string[] =>
    valuesOf(keys).flatMap((command) => programsIn(command.replace(/\$\(git rev-parse --show-toplevel\)/g, "."), top));
  const sharedHooks = isAbsolute(hooks.to) ? (ifExists(() => readdirSync(hooks.to)) ?? []) : [];
  return {
    programs: [
      ...[RUN_BY_GIT, RUN_IN_A_CHECKOUT].flatMap(programsOf),
      ...sharedHooks.map((name) => join(hooks.to, name)),
    ],
    runAtHome: programsOf(RUN_BY_GIT).flatMap((path) => (isInside(top, path) ? relative(top, path) : [])),
    files: [
      ...settings.flatMap(([key, value]) => (NAMES_A_FILE.test(key) ? value : [])),
      ...(isAbsolute(hooks.to) ? [hooks.to] : []),
    ].map((path) => resolve(top, path.replace(/^~(?=\/)/, homedir()))),
    personal: theirs
      .filter(([key]) => /^(user\.(name|email)|init\.defaultbranch)$/.test(key))
      .map(configEntry)
      .join(""),
    config: settings.map(configEntry).join(""),
    identity: identity.ok ? {} : OWN_IDENTITY,
    signs: signs === "true",
    hooks,
    hasConfiguredHooks: theirs.some(([key]) => /^hook\..+\.event$/.test(key)),
    tags,
    promisor,
  };
}

function personalFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
}

/** Hooks are copied, not pointed to: many find the files to check from their own path, and tools reinstall them. */
function hooksOf({ top, main, commonDir }: Repository, hooksPath = join(commonDir, "hooks")): Settings["hooks"] {
  const path = resolve(top, hooksPath);
  if (isInside(commonDir, path)) return { from: path, to: ".git/hooks" };
  const holder = [top, main].find((folder) => isInside(folder, path));
  if (holder === undefined) return { from: undefined, to: path };
  const to = relative(holder, path);
  return { from: [top, main].map((folder) => join(folder, to)).find(existsSync), to };
}

function configEntry([key, value]: Setting): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [first, last] = [key.indexOf("."), key.lastIndexOf(".")];
  const subsection = first === last ? "" : ` ${quoted(key.slice(first + 1, last))}`;
  return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quoted(value)}\n`;
}

/** A repository that borrows the objects in that folder, and has its own refs and no remote. */
export function writeGitFolder(top: string, repository: Repository, settings: Settings, objects: string): void {
  const { config, hooks, tags } = settings;
  const gitDir = join(top, ".git");
  const isFolder = ifExists(() => realpathSync(gitDir) === gitDir && readdirSync(gitDir));
  // `modules` is there only if `setup` cloned a submodule.
  for (const name of isFolder || ["."]) if (name !== "modules") remove(join(gitDir, name));
  for (const folder of ["objects/info", "refs/heads", "info"]) mkdirSync(join(gitDir, folder), { recursive: true });
  writeFileSync(join(gitDir, "objects/info/alternates"), `${objects}\n`);
  if (tags) writeFileSync(join(gitDir, "packed-refs"), `${tags}\n`);
  writeFileSync(join(gitDir, HOME_NOTE), repository.root);
  writeFileSync(join(gitDir, "config"), config + fileSystemSettings(gitDir).map(configEntry).join(""));
  for (const name of COPIED_FILES) {
    const from = join(repository.commonDir, name);
    if (existsSync(from)) cpSync(from, join(gitDir, name), { recursive: true, dereference: true });
  }
  if (hooks.to === ".git/hooks") copyHooks(top, repository, hooks);
}

/** What `git init` finds out by trying. The person's values describe their own folder's file system. */
function fileSystemSettings(gitDir: string): Setting[] {
  return [
    ["core.fileMode", String(hasModes(gitDir, join(gitDir, HOME_NOTE)))],
    ["core.ignoreCase", String(existsSync(join(gitDir, HOME_NOTE.toUpperCase())))],
    ["core.symlinks", String(hasLinks(gitDir))],
    ["core.precomposeUnicode", String(process.platform === "darwin")],
  ];
}

function hasLinks(scratchFolder: string): boolean {
  try {
    symlinkSync(HOME_NOTE, join(scratchFolder, "link"));
    return true;
  } catch (error) {
    if (["EPERM", "ENOTSUP", "ENOSYS"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

export function copyHooks(top: string, repository: Repository, { from, to }: Settings["hooks"]): void {
  if (from === undefined || !existsSync(from)) return;
  for (const name of readdirSync(from).filter((one) => !one.endsWith(".sample"))) {
    const hook = join(from, name);
    const source = ifExists(() => realpathSync(hook));
    if (source === undefined) continue;
    const isCommittedLink = repository.passesCommittedLink(hook);
    // A hook that is a link to one of the project's scripts runs the checkout's own.
    const named = isCommittedLink && lstatSync(hook).isSymbolicLink() ? resolve(from, readlinkSync(hook)) : source;
    const own = redirected(named, repository, top);
    const isOwn = isInside(top, own) && !isInside(realpathSync(from), source) && existsSync(own);
    const place = placeIn(top, join(to, name));
    const filter = (path: string): boolean => !repository.passesCommittedLink(path);
    if (isOwn) symlinkSync(relative(dirname(place), own), place);
    else cpSync(hook, place, { recursive: true, dereference: true, filter });
  }
}

export function pointHead(top: string, branch: string, commit: string): void {
  writeFileSync(placeIn(top, join(".git", branch)), `${commit}\n`);
  if (branch !== DETACHED) writeFileSync(placeIn(top, ".git/HEAD"), `ref: ${branch}\n`);
}

/** The mission's home, if this is the top of one of its private checkouts. */
export function homeOfCheckout(top: string): string | undefined {
  return ifExists(() => readFileSync(join(top, ".git", HOME_NOTE), "utf8"));
}

/** The variables that point into the person's checkout, such as `PATH` and `VIRTUAL_ENV`, made to point into `top`. */
export function redirectedEnvironment(repository: Repository, top: string): NodeJS.ProcessEnv {
  const changed = Object.entries(process.env).flatMap(([name, value = ""]) => {
    if (NOT_REDIRECTED.test(name)) return [];
    const parts = value.split(delimiter).map((part) => redirected(part, repository, top));
    return parts.join(delimiter) === value ? [] : [[name, parts.join(delimiter)]];
  });
  // `uv sync` would rewrite the environment that this names. Without it, uv makes one in the checkout.
  const shared = isAbsolute(process.env.UV_PROJECT_ENVIRONMENT ?? "") && { UV_PROJECT_ENVIRONMENT: undefined };
  // Without `PWD` a shell finds its folder for itself.
  return { ...shared, ...Object.fromEntries(changed), PWD: undefined };
}

function redirected(path: string, repository: Repository, top: string): string {
  if (!isAbsolute(path)) return path;
  for (const spelling of [resolve(path), withoutLinks(path)]) {
    const holder = [repository.top, repository.main].find((folder) => isInside(folder, spelling));
    if (holder !== undefined && !isInside(repository.commonDir, spelling)) return join(top, relative(holder, spelling));
  }
  return path;
}

function withoutLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    // A variable may hold anything that starts with a slash.
    return path;
  }
}
