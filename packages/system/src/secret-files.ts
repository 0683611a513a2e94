import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { stampOf } from "./files.ts";
import { commonDirOf, gitTop } from "./git.ts";
import { isInside } from "./paths.ts";
import { type Secret, secretsInFile } from "./secret-values.ts";

/** A larger file is data, not settings. */
const MOST_BYTES = 1024 * 1024;
/** So is a folder of more files than this, but for those in it that are named as settings are. */
const MOST_FILES = 200;
const USUAL_NAME = /^(?:\.env(?:\..+)?|.+\.env|\.envrc|\.dev\.vars|\.npmrc|\.netrc|\.pypirc)$/;
const TELLING_NAME = /^\.|secret|credential|token|passw|\.(?:pem|key|env)$/i;
const EXAMPLE_NAME = /(?:^|[._-])(?:example|sample|template|dist|defaults)(?:$|[._-])/i;
const GIT_LIMIT_MS = 5000;

/** A secret, and the file that it is in. */
export interface FileSecret extends Secret {
  file: string;
  /** Whether a committed example beside the file has the same value. It may start git, so ask only when it matters. */
  isExample(): boolean;
}

/** What each file looked like when it was last read. */
const stamps = new Map<string, string>();

/** The files in which projects commonly keep secrets. A link that leaves the project is not followed. */
export function usualFiles(root: string): string[] {
  return foldersOf(root).flatMap((folder) =>
    namesIn(folder)
      .filter((name) => USUAL_NAME.test(name) && !EXAMPLE_NAME.test(name))
      .map((name) => join(folder, name))
      .filter((path) => ifReadable(() => isInside(realpathSync(folder), realpathSync(path)))),
  );
}

/** The files that a mission's `carry` may name, less installed packages, which are nobody's secret. */
export async function carriedFiles(root: string, carry: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  for (const folder of foldersOf(root))
    for (const entry of carry.map((one) => one.replaceAll("\\", "/"))) {
      const isPattern = /[*?[{(]/.test(entry) && !existsSync(join(folder, entry));
      const paths = isPattern ? (await import("tinyglobby")).globSync(entry, { cwd: folder, dot: true }) : [entry];
      const found = paths.flatMap((path) => filesUnder(join(folder, path)));
      files.push(...(found.length > MOST_FILES ? found.filter((path) => TELLING_NAME.test(basename(path))) : found));
    }
  return files;
}

/** The mission's folder and the top of its checkout. A linked worktree also has those of the main one. */
function foldersOf(root: string): string[] {
  const top = gitTop(root);
  if (top === undefined) return [root];
  const common = ifReadable(() => commonDirOf(top)) ?? "";
  const main = basename(common) === ".git" ? dirname(common) : top;
  return [...new Set([root, top, join(main, relative(top, root)), main])];
}

function filesUnder(path: string): string[] {
  const entries = ifReadable(() => readdirSync(path, { withFileTypes: true }));
  if (!entries) return [path];
  if (["node_modules", ".git"].includes(basename(path)) || entries.some(({ name }) => name === "pyvenv.cfg")) return [];
  return entries.flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(path, entry.name)) : join(path, entry.name),
  );
}

/** None if the file has not changed since this process last asked. */
export function newSecretsIn(path: string): FileSecret[] {
  const stamp = stampOf(ifReadable(() => statSync(path, { bigint: true })));
  if (stamps.get(path) === stamp) return [];
  stamps.set(path, stamp);
  const [folder, file] = [dirname(path), basename(path)];
  let examples: string | undefined;
  return secretsInFile(file, textOf(path)).map((secret) => ({
    ...secret,
    file,
    isExample(): boolean {
      examples ??= committedExamples(folder);
      return examples.includes(secret.value);
    },
  }));
}

/** As HEAD has them, since an example in the working tree may be a careless copy of the real file. */
function committedExamples(folder: string): string {
  const names = namesIn(folder).filter((name) => EXAMPLE_NAME.test(name));
  if (names.length === 0) return "";
  // Not imported: the hooks load this file, and `child_process` is slow to load.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const input = names.map((name) => `HEAD:./${name}\n`).join("");
  return (
    spawnSync("git", ["cat-file", "--batch"], { cwd: folder, input, timeout: GIT_LIMIT_MS }).stdout?.toString() ?? ""
  );
}

function textOf(path: string): string {
  const stats = ifReadable(() => statSync(path));
  const bytes = stats?.isFile() && stats.size <= MOST_BYTES ? ifReadable(() => readFileSync(path)) : undefined;
  // PowerShell's `>` writes UTF-16.
  const text = new TextDecoder(bytes?.[0] === 0xff ? "utf-16le" : bytes?.[0] === 0xfe ? "utf-16be" : "utf-8").decode(
    bytes,
  );
  return text.includes("\0") ? "" : text;
}

function namesIn(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)) ?? [];
}

/** What this process can't read, the programs that it starts can't print. */
function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
