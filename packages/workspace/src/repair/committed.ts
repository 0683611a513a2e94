import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { checkoutOfSync, gitSync } from "@mission-ledger/system/git";
import { LEDGER_PATH } from "../root.ts";

const SHA1_LENGTH = 40;
/** In any folder, in case the mission has moved. Another mission's events are harmless: only named parents are taken. */
const ANY_LEDGER = `:(top,glob)**/${LEDGER_PATH}`;
const EVERYWHERE = ["--all", "--reflog", "--ignore-missing", "MERGE_HEAD", "CHERRY_PICK_HEAD", "FETCH_HEAD"];

/** A file as git holds it. */
interface Blob {
  id: string;
  size: number;
}

/** The lines of HEAD's ledger, or none if the file still begins with all of them, as it does when it has only grown. */
export async function linesAtRisk(root: string): Promise<Iterable<string> | undefined> {
  if (checkoutOfSync(root) === undefined) return undefined;
  const answer = gitSync(root, ["cat-file", "--batch-check"], { input: `HEAD:./${LEDGER_PATH}\n` });
  const [, id, size] = /^(\w+) blob (\d+)$/.exec(answer) ?? [];
  if (id === undefined || (await beginsWith(join(root, LEDGER_PATH), { id, size: Number(size) }))) return undefined;
  return outputLines(root, ["cat-file", "blob", id]);
}

async function beginsWith(path: string, { id, size }: Blob): Promise<boolean> {
  if (size === 0) return true;
  if (!existsSync(path)) return false;
  const hash = createHash(id.length === SHA1_LENGTH ? "sha1" : "sha256").update(`blob ${size}\0`);
  for await (const chunk of createReadStream(path, { end: size - 1, highWaterMark: 1024 * 1024 })) hash.update(chunk);
  return hash.digest("hex") === id;
}

/** Every line that a commit has added to a ledger, on any branch, stash or reflog. */
export function* linesEverCommitted(root: string): Generator<string> {
  if (checkoutOfSync(root) === undefined) return;
  const commits = gitSync(root, ["rev-list", "--full-history", ...EVERYWHERE, "--", ANY_LEDGER]);
  const patches = ["diff-tree", "--stdin", "-r", "-m", "--root", "--patch", "--unified=0", "--text", "--", ANY_LEDGER];
  for (const line of outputLines(root, patches, `${commits}\n`)) {
    if (line.startsWith("+")) yield line.slice(1);
  }
}

/** From bytes, since a long ledger is more than one string can hold. */
function* outputLines(cwd: string, args: string[], input?: string): Generator<string> {
  const { status, stdout, stderr } = spawnSync("git", args, { cwd, input, maxBuffer: Number.POSITIVE_INFINITY });
  if (status !== 0) throw Object.assign(new Error(`git ${args[0]} failed: ${stderr}`), { code: "EGIT" });
  for (let start = 0; start < stdout.length; ) {
    const newline = stdout.indexOf("\n", start);
    const end = newline < 0 ? stdout.length : newline;
    yield stdout.toString("utf8", start, end);
    start = end + 1;
  }
}
