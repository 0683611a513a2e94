import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { listed } from "@mission-ledger/core/words";
import { VERSION_FILES } from "@mission-ledger/system/bubblewrap/toolchains";
import { ifExists, readText } from "@mission-ledger/system/files";
import { foldersAbove, isInside } from "@mission-ledger/system/paths";
import { type Sandbox, sandboxLine } from "@mission-ledger/system/sandbox";
import { cacheFolder, type Repository } from "../repository.ts";

// Why a command may have failed in a private checkout. The evidence is text: the command, its scripts and its output.
// What that names, and the person has, and the checkout or its sandbox lacks, is told with the line that lets it in.

const MOST_NAMED = 5;
const MAX_MANIFEST_BYTES = 1024 * 1024;
/** They may name a dependency by its path. */
const MANIFESTS = ["package.json", "Cargo.toml", "go.mod", "go.work", "pyproject.toml", "requirements.txt", "Gemfile"];
/** A sandbox has its own value for these, or has no use for one. */
const NOT_MISSED =
  /^(_|PWD|OLDPWD|SHLVL|TMPDIR|HOSTNAME|NAME|HOST|EDITOR|PAGER|DISPLAY|DEBUG|INIT_CWD|NODE|COLOR|(XDG|MISSION|GIT|npm)_.*|.*_(proxy|PROXY|HOME|DIR))$/;
const PATH_IN_TEXT = /(?<![\w./~$}-])(?:\.\.|~|\$HOME|\$\{HOME\}|\/?\/?(?=\/[\w.]))\/[^\s"'`:,;()<>[\]{}|\\]+/g;
/** Each holds many unrelated things, so only a folder in it is worth naming. */
const CONTAINERS = /^\/(\w+|var\/(lib|tmp)|(run|proc|sys|dev)\/.*)$|\/\.(config|cache|local|local\/share)$/;
const ABOUT_A_CONNECTION = /refused|connect|localhost|127\.0\.0\.1/i;
const UNRESOLVED =
  /(?:EAI_AGAIN|ENOTFOUND|translate host name|resolve host:?|dial tcp: lookup) "?(\w[\w-]*(?:\.[\w-]+)+)/g;

export interface Tried {
  repository: Repository;
  /** The checkout's. */
  top: string;
  sandbox: Sandbox | undefined;
}

/** A sentence for each thing that a failed command seems to lack. */
export function lackingFor(tried: Tried, evidence: string): string[] {
  const { repository, top, sandbox } = tried;
  const manifests = MANIFESTS.map((name) => readText(join(repository.root, name), MAX_MANIFEST_BYTES))
    .flatMap((read) => (read && "text" in read ? (read.text.match(/\.\.\/[\w./@-]+/g) ?? []) : []))
    .join("\n");
  const folders = foldersNamed(tried, `${evidence}\n${manifests}`);
  const versions = VERSION_FILES.flatMap((name) => [...new Set([name, repository.prefix + name])]).filter(
    (path) => existsSync(join(repository.main, path)) && !existsSync(join(top, path)),
  );
  return [
    ...(sandbox ? outsideSandbox(sandbox, folders, evidence) : awayFromHome(tried, folders, evidence)),
    versions.length > 0 &&
      `A checkout lacks ${listed(versions)}, which chooses a tool's version: add \`carry: [${versions.map((path) => basename(path)).join(", ")}]\`.`,
  ].filter((cause) => cause !== false);
}

/** The person's variables that a sandbox keeps out. */
export function hiddenVariables(sandbox: Sandbox): string[] {
  return Object.keys(process.env).filter((variable) => !NOT_MISSED.test(variable) && !sandbox.has({ variable }));
}

function outsideSandbox(sandbox: Sandbox, folders: string[], evidence: string): (string | false)[] {
  const words = new Set(evidence.split(/\W+/));
  const variables = hiddenVariables(sandbox).filter((name) => words.has(name));
  // A database is often named only by a variable.
  const urls = Object.entries(process.env).flatMap(([name, value = ""]) =>
    words.has(name) && URL.canParse(value) && new URL(value).port ? new URL(value).host : [],
  );
  const ports = ABOUT_A_CONNECTION.test(evidence) ? listeningPorts().filter((port) => words.has(port)) : [];
  const unresolved = Array.from(evidence.matchAll(UNRESOLVED), ([, name = ""]) => name);
  const hosts = [
    ...urls.filter((host) => !/^(127\.0\.0\.1|\[::1\]):/.test(host) || !ports.includes(host.replace(/.*:/, ""))),
    ...ports.map((port) => `localhost:${port}`),
    ...unresolved.filter((name) => !urls.some((host) => host.startsWith(`${name}:`))),
  ].filter((host) => !sandbox.has({ host }));
  const advice = (verb: string, key: "env" | "read" | "network", all: string[]): string | false => {
    const some = [...new Set(all)].slice(0, MOST_NAMED);
    return some.length > 0 && `The sandbox ${verb} ${listed(some)}: if it is needed, add ${sandboxLine(key, some)}.`;
  };
  return [
    advice("has no", "env", variables),
    advice("hides", "read", folders),
    advice("can't reach", "network", hosts),
    /\.s\.PGSQL\.\d+|mysqld?\.sock/.test(evidence) &&
      "Your database's socket file is not in the sandbox, so connect to it at localhost.",
  ];
}

/** With no sandbox, a checkout is at a path in the cache folder. */
function awayFromHome({ repository, top }: Tried, folders: string[], evidence: string): (string | false)[] {
  const [sibling] = folders.filter((folder) => folder.startsWith(".."));
  const hasExpress = ifExists(() => readFileSync(join(repository.root, "package.json"), "utf8"))?.includes('"express"');
  const isRefused = (hasExpress || /sendFile|dotfiles/.test(evidence)) && /\b404\b|Not ?Found|sendFile/.test(evidence);
  const dotted = /\/(\.[^/]+)/.exec(top)?.[1];
  const link = sibling && resolve(repository.root, sibling);
  return [
    link !== undefined &&
      `With the sandbox off, a checkout has no ${sibling} beside it. Start \`setup\` with \`ln -sfn ${link} ${relative(repository.top, link)}\`.`,
    dotted !== undefined &&
      isRefused &&
      `With the sandbox off, a checkout is under ${dotted}, and Express's sendFile refuses such a path. Set XDG_CACHE_HOME to a folder with no leading dot in its path.`,
  ];
}

/** The outermost folders that hold the paths in a text, as the mission would name them, if they can't be reached. */
function foldersNamed({ repository, top, sandbox }: Tried, text: string): string[] {
  const { root, main } = repository;
  const home = homedir();
  const isShared = (folder: string): boolean =>
    CONTAINERS.test(folder) || [home, main, repository.top].some((one) => isInside(folder, one));
  const found = Array.from(text.matchAll(PATH_IN_TEXT), ([written]) => {
    const path = resolve(root, written.replace(/^(~|\$\{?HOME\}?)/, home).replace(/\.$/, ""));
    const isOurs = [main, repository.top, cacheFolder()].some((folder) => isInside(folder, path));
    if (isOurs || (sandbox ? sandbox.has({ path }) : !written.startsWith("..") || existsSync(resolve(top, written))))
      return [];
    const folder = [...foldersAbove(path), path].find((one) => one !== "" && !isShared(one));
    if (folder === undefined || !existsSync(folder) || !existsSync(path === folder ? path : dirname(path))) return [];
    if (written.startsWith("..")) return relative(root, folder);
    return isInside(home, folder) ? `~/${relative(home, folder)}` : folder;
  });
  return [...new Set(found.flat())];
}

/** On this machine, outside any sandbox. */
function listeningPorts(): string[] {
  const tables = ["tcp", "tcp6"].map((name) => ifExists(() => readFileSync(`/proc/net/${name}`, "latin1")) ?? "");
  const rows = tables.join("\n").matchAll(/^\s*\d+: \w+:(\w{4}) \w+:\w{4} 0A/gm);
  return [...new Set(Array.from(rows, ([, port = ""]) => String(Number.parseInt(port, 16))))];
}
