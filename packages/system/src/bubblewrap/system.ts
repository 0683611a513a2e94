import { hash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { homedir, hostname, userInfo } from "node:os";
import { join } from "node:path";
import { ifExists } from "../files.ts";
import { type Mount, shown } from "./mounts.ts";

// The operating system, as a sandbox sees it. Not `/opt`, `/run` or `/var`, which hold projects, sockets and data.

const TOP_FOLDERS = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
const DEEPER = [
  ...["/nix/store", "/run/current-system/sw", "/gnu/store"],
  ...["/sys/devices/system/cpu", "/var/cache/fontconfig", "/var/lib/ca-certificates"],
];
const SCRATCH = ["/tmp", "/var/tmp", "/run/postgresql"];
const READABLE_BY_ALL = 0o004;
/** Root is this user inside, since PostgreSQL and others refuse to run as root. Root's files appear as its own. */
const ORDINARY_UID = 1000;

export function uidInside(): number {
  return process.getuid?.() || ORDINARY_UID;
}

/** `folder` is for the files that stand in for the system's. */
export function systemMounts(folder: string): Mount[] {
  const top = TOP_FOLDERS.flatMap((at): Mount[] =>
    ifExists(() => lstatSync(at))?.isSymbolicLink() ? [{ kind: "link", at, to: readlinkSync(at) }] : shown(at),
  );
  return [
    ...top,
    ...DEEPER.flatMap(shown),
    ...SCRATCH.map((at): Mount => ({ kind: "empty", at })),
    { kind: "link", at: "/var/run", to: "../run" },
    ...(process.getuid?.() === 0 ? onlyForRoot("/etc", folder) : []),
    replacement(folder, "/etc/passwd", users()),
  ];
}

/** A file with this text, at that path. It is named by its text, since other runs may be using the folder. */
export function replacement(folder: string, at: string, text: string): Mount {
  const from = join(folder, hash("sha256", text).slice(0, 24));
  if (!existsSync(from)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${from}.${process.pid}`, text);
    renameSync(`${from}.${process.pid}`, from);
  }
  return { kind: "replaced", at, from };
}

/** The names that resolve inside, where there is no DNS. */
export function hostsFile(folder: string, forwarded: { name: string; address: string }[]): Mount {
  const lines = [`127.0.0.1 localhost ${hostname()}`, "::1 localhost ip6-localhost"];
  const named = forwarded.filter(({ name }) => name !== "localhost").map(({ name, address }) => `${address} ${name}`);
  return replacement(folder, "/etc/hosts", `${[...lines, ...named].join("\n")}\n`);
}

/** Covers what an ordinary user could not read, such as password hashes and the machine's keys. */
function onlyForRoot(parent: string, folder: string): Mount[] {
  return readdirSync(parent, { withFileTypes: true }).flatMap((entry): Mount[] => {
    const at = join(parent, entry.name);
    const stats = entry.isSymbolicLink() ? undefined : ifExists(() => lstatSync(at));
    if (!stats) return [];
    if (stats.mode & READABLE_BY_ALL) return stats.isDirectory() ? onlyForRoot(at, folder) : [];
    if (stats.isDirectory()) return [{ kind: "hidden", at }];
    return stats.size > 0 ? [replacement(folder, at, "")] : [];
  });
}

/** The person comes first, with the home that they have now. One from a directory service is in no file otherwise. */
function users(): string {
  const own = `${userName()}:x:${uidInside()}:${process.getgid?.()}::${homedir()}:/bin/sh`;
  return `${own}\n${ifExists(() => readFileSync("/etc/passwd", "utf8")) ?? ""}`;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a number that has no name.
    return "user";
  }
}
