import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix, relative, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Baseline } from "@mission-ledger/core/state";
import { listed } from "@mission-ledger/core/words";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { isWithin } from "@mission-ledger/git/checkouts/inventory";
import { fromMissionFolder, isMissionRecord, MISSION_FILE } from "@mission-ledger/git/own-files";
import { onDisk, toBytes, toText } from "@mission-ledger/git/path-bytes";
import { checkPins, entriesCovering } from "@mission-ledger/git/pins";
import { ifExists } from "@mission-ledger/system/files";
import { askGit, pathsIn, restoreFrom } from "@mission-ledger/system/git";
import { foldersAbove } from "@mission-ledger/system/paths";
import { refusedText } from "@mission-ledger/system/sandbox";
import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { isToolFile } from "@mission-ledger/system/tool-files";
import { placeIn, remove, unlinkedFile, unlinkedPath } from "@mission-ledger/system/untrusted";
import { protections } from "./guards/changed-files.ts";
import { hasOpenKeys, protectedKeysChanged } from "./guards/changed-keys.ts";
import { type Commands, keysInUse } from "./guards/keys-in-use.ts";
import { withoutPreCommit } from "./skipped-hook.ts";

// Turns the files in a checkout into a commit. Everything that changed is staged, except protected files, which are
// saved aside and put back. The person's hooks then see a commit in the checkout. They may rewrite files, so those are
// staged and guarded again, and the commit that lands is made outside, from that tree and the message that the hooks
// accepted.

const MOST_BYTES_SAVED = 256 * 1024 * 1024;
const MOST_BYTES_COMPARED = 1024 * 1024;
const MOST_NAMED_IN_A_FOLDER = 10;

/** What an agent or a hook left in a checkout, once it is in the index. */
export interface Staged {
  tree: string;
  /** The paths that differ from the base. */
  changed: string[];
  tampered: string[];
  leftOut: string[];
}

/** What may not change, and where an agent's versions of it are saved. */
export interface Guard {
  base: string;
  baseline: Baseline;
  setup: string | undefined;
  /** The protected files, from the mission's folder, that go on to the merge queue though they aren't open to edits. */
  proposed: string[] | "all";
  saveIn: string;
}

/** One row of `git status`. */
interface Change {
  path: string;
  kind: "tracked" | "new" | "ignored" | "repository";
  /** How the file differs from the index: `.` if it doesn't, and `D` if it is gone. */
  inTree: string | undefined;
}

/** Stages all that changed, but for what no candidate may hold. HEAD must be at the base. */
export async function stage(
  checkout: PrivateCheckout,
  guard: Guard,
  { takesNewFiles, agentIndex }: { takesNewFiles: boolean; agentIndex?: string | undefined },
): Promise<Staged> {
  if (agentIndex !== undefined) await followIndex(checkout, agentIndex);
  const [changes, isProtected] = await Promise.all([status(checkout, takesNewFiles), protectedIn(checkout, guard)]);
  const work = changes.filter(({ kind }) => kind === "tracked" || kind === "new");
  const tampered = work.filter(({ path }) => isProtected(toText(path)));
  await putBack(checkout, guard, tampered);
  const allowed = work.filter(({ path }) => !isProtected(toText(path)));
  const gone = allowed.filter(({ inTree }) => inTree === "D").map(({ path }) => path);
  const unstaged = allowed.filter(({ inTree }) => inTree !== "." && inTree !== "D").map(({ path }) => path);
  // Plain `--remove` refuses a file whose folder has become a link.
  if (gone.length > 0) await checkout.git(["update-index", "--force-remove", "-z", "--stdin"], pathsIn(gone));
  if (unstaged.length > 0)
    await checkout.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], pathsIn(unstaged));
  const outside = changes.filter(({ kind, path }) => !isNobodysWork(path) && kind !== "tracked" && kind !== "new");
  const tree = await checkout.git(["write-tree"]);
  const changed = await checkout.outgoing.receive(tree, guard.base);
  // A hook or a filter can make git lie about the files, but not about the tree that came out.
  const hidden = changed.filter(isProtected);
  if (hidden.length > 0)
    throw Object.assign(new Error(`A hook or a filter staged protected files: ${listed(hidden)}`), { code: "EGIT" });
  return {
    tree,
    changed,
    tampered: tampered.map(({ path }) => toText(path)),
    leftOut: outside.flatMap((change) => named(checkout, change)),
  };
}

/** An agent's `git add --force` and `git rm --cached` show only in its index. Where case is ignored, so may a `git mv`. */
async function followIndex(checkout: PrivateCheckout, agentIndex: string): Promise<void> {
  const trackedThoughIgnored = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  const env = { ...checkout.env, GIT_INDEX_FILE: agentIndex };
  const theirs = await checkout.paths(trackedThoughIgnored, { env }).catch(() => undefined);
  if (!theirs) return;
  const [ours, wanted] = [new Set(await checkout.paths(trackedThoughIgnored)), new Set(theirs)];
  const isFile = (path: string): boolean =>
    ifExists(() => lstatSync(onDisk(checkout.top, path)))?.isDirectory() === false;
  const mayAdd = (path: string): boolean => !checkout.isSetupOrCarriedFile(path) || checkout.carried.has(toText(path));
  const added = theirs.filter((path) => !ours.has(path) && mayAdd(path) && isFile(path));
  const removed = [...[...ours].filter((path) => !wanted.has(path)), ...(await renamedInCase(checkout, env))];
  if (removed.length > 0) await checkout.git(["update-index", "--force-remove", "-z", "--stdin"], pathsIn(removed));
  if (added.length > 0) await checkout.git(["update-index", "--add", "--replace", "-z", "--stdin"], pathsIn(added));
}

/** The old names. Once those are out of the index, git finds the files as new ones. */
async function renamedInCase(checkout: PrivateCheckout, env: NodeJS.ProcessEnv): Promise<string[]> {
  if (!existsSync(join(checkout.top, ".GIT"))) return [];
  const theirs = new Set(await checkout.paths(["ls-files", "-z"], { env }));
  const folded = new Set(Array.from(theirs, (path) => path.toLowerCase()));
  return (await checkout.paths(["ls-files", "-z"])).filter(
    (path) => !theirs.has(path) && folded.has(path.toLowerCase()),
  );
}

async function status(checkout: PrivateCheckout, withNewFiles: boolean): Promise<Change[]> {
  const others = withNewFiles ? ["--untracked-files=all", "--ignored=matching"] : ["--untracked-files=no"];
  const rows = await checkout.paths([
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
    ...others,
  ]);
  return rows.flatMap((row): Change[] => {
    const [, inTree, submodule, tracked] = /^1 .(.) (.)\S* (?:\S+ ){5}(.*)/s.exec(row) ?? [];
    // A submodule's removal is no work inside it, and `.gitmodules` must not lose it alone.
    const isInner = submodule === "S" && inTree !== "D";
    if (tracked !== undefined) return [{ path: tracked, kind: isInner ? "repository" : "tracked", inTree }];
    const path = row.slice(2);
    if (!/^[?!]/.test(row) || checkout.isSetupOrCarriedFile(path)) return [];
    const kind = row.startsWith("!") ? "ignored" : path.endsWith("/") ? "repository" : "new";
    return [{ path, kind, inTree: "?" }];
  });
}

async function protectedIn(
  checkout: PrivateCheckout,
  { base, baseline, setup, proposed }: Guard,
): Promise<(path: string) => boolean> {
  const { repository, settings } = checkout.source;
  const { prefix } = repository;
  const fromTop = (path: string): string => posix.join(prefix, path);
  const isNeverChanged = (path: string): boolean =>
    path === fromTop(MISSION_FILE) || isMissionRecord(path) || settings.runAtHome.includes(path);
  if (proposed === "all") return isNeverChanged;
  // Lets git start, so that it looks at the files while this does.
  await setImmediate();
  const { changed } = checkPins(checkout.directory, baseline);
  // A pinned link stands for what it points to, and a folder for what is under it.
  const targets = changed.flatMap((path) => {
    const real = ifExists(() => realpathSync(join(checkout.directory, path)));
    const isLinked = real !== undefined && Object.hasOwn(baseline.pins, path);
    return [...foldersAbove(fromTop(path)), ...(isLinked ? [relative(checkout.top, real).replaceAll(sep, "/")] : [])];
  });
  const paths = new Set([...[...Object.keys(baseline.pins), ...changed].map(fromTop), ...targets]);
  const protectionOf = protections(repository.root, baseline);
  const open = await changedInOpenKeys(checkout, base, { baseline, setup }, changed);
  const goesOn = (path: string): boolean =>
    proposed.includes(path) || open.includes(path) || protectionOf(path, false) === "editable";
  return (path) => isNeverChanged(path) || (paths.has(path) && !goesOn(fromMissionFolder(prefix, path)));
}

/** Those of the files that differ from the base only under `allowKeys`. The merge queue asks again, of the commit. */
async function changedInOpenKeys(
  { top, source: { repository } }: PrivateCheckout,
  base: string,
  commands: Commands,
  paths: string[],
): Promise<string[]> {
  const { baseline } = commands;
  const covering = entriesCovering(repository.root, baseline);
  const open: string[] = [];
  for (const path of paths.filter((one) => Object.hasOwn(baseline.pins, one) && hasOpenKeys(covering(one)))) {
    const fromTop = posix.join(repository.prefix, path);
    const file = unlinkedFile(top, fromTop);
    if (!file || lstatSync(file).size > MOST_BYTES_COMPARED) continue;
    const before = (await askGit(repository.top, ["cat-file", "blob", `${base}:${fromTop}`])) ?? "";
    const after = readFileSync(file, "utf8");
    const isInUse = await keysInUse(repository, commands, base, { path, before });
    if (protectedKeysChanged(covering(path), { path, before, after }, isInUse)?.length === 0) open.push(path);
  }
  return open;
}

/** In the files too, so that hooks run on what will be committed. */
async function putBack(checkout: PrivateCheckout, { base, saveIn }: Guard, changes: Change[]): Promise<void> {
  for (const { path } of changes) {
    const file = isWithin(checkout.top, path) && unlinkedFile(checkout.top, toText(path));
    if (file) saveMasked(file, join(saveIn, maskKnownSecrets(toText(path))));
  }
  for (const { path, kind } of changes)
    if (kind === "new" && isWithin(checkout.top, path)) remove(onDisk(checkout.top, path));
  const tracked = changes.filter(({ kind }) => kind === "tracked").map(({ path }) => path);
  if (tracked.length === 0) return;

  await checkout.git(restoreFrom(base, "--staged", "--worktree"), pathsIn(tracked));
}

function saveMasked(file: string, copy: string): void {
  if (lstatSync(file).size > MOST_BYTES_SAVED) return;
  const text = readFileSync(file, "utf8");
  const masked = maskKnownSecrets(text);
  mkdirSync(dirname(copy), { recursive: true });
  if (masked === text) cpSync(file, copy);
  else writeFileSync(copy, masked);
}

/** Nobody meant to commit it, so nobody needs telling. */
function isNobodysWork(path: string): boolean {
  return isToolFile(path) || isMissionRecord(path);
}

/** Git names only the folder that it ignores. If there is little in it, the files say more. */
function named(checkout: PrivateCheckout, { path, kind }: Change): string[] {
  const text = toText(path);
  if (kind === "repository" || !text.endsWith("/")) return [text.replace(/\/$/, "")];
  if (!unlinkedPath(checkout.top, text)) return [];
  const files: string[] = [];
  for (const folders = [text]; folders.length > 0; ) {
    const folder = folders.pop() ?? "";
    for (const entry of ifExists(() => readdirSync(join(checkout.top, folder), { withFileTypes: true })) ?? []) {
      if (isNobodysWork(entry.name) || checkout.isSetupOrCarriedFile(toBytes(folder + entry.name))) continue;
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
      else if (files.push(folder + entry.name) > MOST_NAMED_IN_A_FOLDER) return [text];
    }
  }
  return files.sort();
}

/** Those of the files that still have conflict markers. */
export function withMarkers(top: string, files: string[]): string[] {
  const textOf = (file: string | undefined): string => (file ? readFileSync(file, "latin1") : "");
  return files.filter((file) => /^(<{7}|>{7}) /m.test(textOf(unlinkedFile(top, file))));
}

/** A commit, or why git or a hook refused it. */
export type Committed = { tree: string; tampered: string[] } & (
  | { commit: string; message: string }
  | { refusal: string; isMessageRefused: boolean }
);

/** Commits what is staged as the person would, with the first of the messages that their hooks accept. */
export async function commitStaged(
  checkout: PrivateCheckout,
  guard: Guard,
  staged: string,
  messages: string[],
  { skipsHook = false }: { skipsHook?: boolean } = {},
): Promise<Committed> {
  const { base } = guard;
  const so = { tree: staged, tampered: [] as string[] };
  const plumb = async (message: string, text = message): Promise<Committed> => {
    const { ok, out, error } = await checkout.outgoing.commit(so.tree, base, text, { signed: true });
    return ok ? { ...so, commit: out.trim(), message } : { ...so, refusal: error, isMessageRefused: false };
  };
  if (!checkout.installHooks()) return plumb(messages[0] ?? "");

  // The commit that the hooks see stays in the checkout. Its tree and its message make the one that lands.
  const refused: string[] = [];
  const onRefused = (host: string): unknown => refused.includes(host) || refused.push(host);
  for (let index = 0, mayRetry = true; ; ) {
    const message = messages[index] ?? "";
    const draft = placeIn(checkout.top, ".git/COMMIT_EDITMSG");
    const options = skipsHook ? withoutPreCommit(checkout) : [];
    const commit = [...options, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"];
    const { ok, out, error, wasCutOff } = await checkout.tryGit(commit, { input: message, onRefused });
    if (wasCutOff) return { ...so, refusal: error, isMessageRefused: false };
    const made = ok ? await checkout.git(["log", "-1", "--no-show-signature", "--format=%T %P%n%B"]) : "";
    const [shape, ...lines] = made.split("\n");
    // A hook may have added to the message.
    const text = maskKnownSecrets(lines.join("\n"));
    checkout.pointAt(base);
    const { tree, tampered } = await stage(checkout, guard, { takesNewFiles: false });
    const wasRewritten = tree !== so.tree;
    Object.assign(so, { tree, tampered: [...so.tampered, ...tampered] });
    if (wasRewritten && mayRetry && shape !== `${tree} ${base}`) mayRetry = false;
    else if (ok) return plumb(message, text);
    // Git writes the draft only once `pre-commit` has passed, so without it no other message would do better.
    else if (!existsSync(draft) || ++index === messages.length) {
      const said = `${out}\n${error}`.trim() || "A hook failed.";
      return { ...so, refusal: said + refusedText(refused), isMessageRefused: existsSync(draft) };
    }
  }
}
