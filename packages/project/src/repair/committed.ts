import { createHash } from "node:crypto";
import { createReadStream, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { LEDGER_PATH } from "@mission-ledger/git/own-files";
import { linesOf } from "@mission-ledger/store/file/rewrite";
import { ifExists } from "@mission-ledger/system/files";
import { checkoutOf, type GitOptions, git, tryGit } from "@mission-ledger/system/git";

const SHA1_LENGTH = 40;
/** In any folder, in case the mission has moved. Another mission's events are harmless: only named parents are taken. */
const ANY_LEDGER = `:(top,glob)**/${LEDGER_PATH}`;
const EVERYWHERE = ["--all", "--reflog", "--ignore-missing", "MERGE_HEAD", "CHERRY_PICK_HEAD", "FETCH_HEAD"];
const LFS_OBJECT = /^oid sha256:([0-9a-f]{64})\s*$/;

/** A file as git holds it. */
interface Blob {
  id: string;
  size: number;
}

/** The lines of HEAD's ledger, or none if the file still begins with all of them, as it does when it has only grown. */
export async function linesAtRisk(root: string): Promise<string[] | undefined> {
  if ((await checkoutOf(root)) === undefined) return undefined;
  const answer = await git(root, ["cat-file", "--batch-check"], { input: `HEAD:./${LEDGER_PATH}\n` });
  const [, id, size] = /^(\w+) blob (\d+)$/.exec(answer) ?? [];
  if (id === undefined || (await beginsWith(join(root, LEDGER_PATH), { id, size: Number(size) }))) return undefined;
  const stored = await outputLines(root, ["cat-file", "blob", id]);
  if (stored[0]?.startsWith("{")) return stored;
  return stored.concat(await checkedOut(root, "HEAD"), (await fromLfs(root, stored)).lines);
}

async function beginsWith(path: string, { id, size }: Blob): Promise<boolean> {
  if (size === 0) return true;
  // Opened at once, since a `git switch` of the person's may remove the file at any moment.
  const fd = ifExists(() => openSync(path, "r"));
  if (fd === undefined) return false;
  const hash = createHash(id.length === SHA1_LENGTH ? "sha1" : "sha256").update(`blob ${size}\0`);
  for await (const chunk of createReadStream(path, { fd, end: size - 1, highWaterMark: 1024 * 1024 }))
    hash.update(chunk);
  return hash.digest("hex") === id;
}

/** By commit, newest first, the lines that it added to a ledger. It covers every branch, stash and reflog. */
export async function linesEverCommitted(root: string): Promise<Map<string, string[]>> {
  const added = new Map<string, string[]>();
  if ((await checkoutOf(root)) === undefined) return added;
  const commits = await git(root, ["rev-list", "--full-history", ...EVERYWHERE, "--", ANY_LEDGER]);
  const patches = ["diff-tree", "--stdin", "-r", "-m", "--root", "--patch", "--unified=0", "--text", "--", ANY_LEDGER];
  let lines: string[] = [];
  for (const line of await outputLines(root, patches, { input: `${commits}\n` })) {
    if (/^[0-9a-f]{40,}$/.test(line)) {
      lines = added.get(line) ?? [];
      added.set(line, lines);
    } else if (line.startsWith("+") && !line.startsWith("+++ ")) lines.push(line.slice(1));
  }
  return added;
}

/** A commit's ledger through the filters and the encoding that it had then. Empty if they fail. */
export async function checkedOut(root: string, commit: string): Promise<string[]> {
  const top = (await checkoutOf(root)) ?? root;
  const path = relative(top, join(root, LEDGER_PATH));
  const folder = mkdtempSync(join(tmpdir(), "mission-repair-"));
  // An index and a working tree of its own, so that today's attributes have no say.
  const env = { GIT_INDEX_FILE: join(folder, "index") };
  try {
    await tryGit(top, ["read-tree", commit], { env });
    await tryGit(top, ["--work-tree", folder, "checkout-index", "--", path], { env });
    return linesOf(join(folder, path));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What the Git LFS pointers among these lines stand for, and the ids of the objects that can't be had. */
export async function fromLfs(root: string, among: string[]): Promise<{ lines: string[]; missing: string[] }> {
  const found: { lines: string[]; missing: string[] } = { lines: [], missing: [] };
  const sizes = pointersIn(among);
  for (const [id, size] of sizes) {
    const input = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\n${size}\n`;
    const options = { input, env: { GIT_LFS_SKIP_SMUDGE: "0" } };
    const lines = await outputLines(root, ["lfs", "smudge"], options).catch(() => input.split("\n"));
    // Pointers that a merge had joined may have been committed, and so have gone into LFS themselves.
    const inside = pointersIn(lines);
    for (const pointer of inside) sizes.set(...pointer);
    if (inside.has(id)) found.missing.push(id);
    else found.lines = found.lines.concat(lines);
  }
  return found;
}

/** Each object's `size` line, by its id. A merge keeps only one copy of a line that both pointers had. */
function pointersIn(lines: string[]): Map<string, string> {
  const sizes = new Map<string, string>();
  let size: string | undefined;
  for (const line of lines.toReversed()) {
    if (/^size \d+\s*$/.test(line)) size = line.trim();
    const id = LFS_OBJECT.exec(line)?.[1];
    if (id && size) sizes.set(id, size);
  }
  return sizes;
}

/** Piece by piece, since a long ledger is more than one string can hold. */
async function outputLines(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  const chunks: Buffer[] = [];
  await git(cwd, args, { ...options, onOutput: (chunk) => chunks.push(chunk) });
  const [bytes, lines] = [Buffer.concat(chunks.splice(0)), [] as string[]];
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf("\n", start);
    const end = newline < 0 ? bytes.length : newline;
    lines.push(bytes.toString("utf8", start, end));
    start = end + 1;
  }
  return lines;
}
