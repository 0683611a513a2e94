// Finds the known secrets that a change would add to the person's repository. It reads what git stored, not the files,
// since a filter or a hook may have made the two differ: each new blob as a stream of bytes, whatever its size or kind,
// each new path, and what LFS put aside. A secret that the base commit already holds is no leak.

import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { askGit, git } from "@mission-ledger/system/git";
import { isPrivate, type KnownSecret, knownSecrets } from "@mission-ledger/system/secrets";
import { changesBetween } from "../trees.ts";
import { largeFilePath } from "./history.ts";
import type { Outgoing } from "./outgoing.ts";

/** A secret that a file holds, in its content or its name. */
export interface Leak {
  path: string;
  /** Where the secret is from. Never its value. */
  origin: string;
}

type Place = Pick<Outgoing, "top" | "env" | "folder">;

/** Each secret, with the bytes that give it away. */
type Needles = [secret: KnownSecret, bytes: Buffer][];

const LFS_POINTER = /^oid sha256:(\w{64})$/m;
const LONGEST_POINTER = 1024;
const NO_BLOB = /^(?:000000|160000)$/;

export async function leaksIn(place: Place, base: string, tree: string): Promise<Leak[]> {
  const needles: Needles = knownSecrets().flatMap((secret) =>
    [...secret.spellings.map((one) => Buffer.from(one)), Buffer.from(secret.spellings[0] ?? "", "utf16le")].map(
      (bytes): Needles[number] => [secret, bytes],
    ),
  );
  if (needles.length === 0) return [];
  const changes = (await changesBetween(place, base, tree)).map(({ path, status, oldMode, mode, oldId, id }) => ({
    path,
    isNew: status === "A",
    before: NO_BLOB.test(oldMode) ? [] : [oldId],
    after: NO_BLOB.test(mode) ? [] : [id],
  }));
  const blobs = await scanBlobs(
    place,
    changes.flatMap(({ after }) => after),
    needles,
  );
  const found: [path: string, secret: KnownSecret][] = [];
  for (const { path, isNew, after } of changes) {
    const scan = blobs.get(after[0] ?? "");
    const others = new Scan(needles);
    if (isNew) others.add(Buffer.from(`${path}\0`));
    const [, id = ""] = LFS_POINTER.exec(scan?.start ?? "") ?? [];
    const content = join(place.folder, largeFilePath(id));
    if (id !== "" && existsSync(content))
      for await (const chunk of createReadStream(content)) others.add(chunk as Buffer);
    for (const secret of new Set([...(scan?.found ?? []), ...others.found]))
      if (isPrivate(secret)) found.push([path, secret]);
  }
  if (found.length === 0) return [];

  // `git grep` sees no name, link or UTF-16.
  const names = new Scan(needles);
  names.add(
    Buffer.from(await git(place.top, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", base], { env: place.env })),
  );
  const replaced = await scanBlobs(
    place,
    changes.flatMap(({ before }) => before),
    needles,
  );
  const committed = new Set([...names.found, ...[...replaced.values()].flatMap((scan) => [...scan.found])]);
  for (const secret of new Set(found.map(([, one]) => one))) {
    const input = `${secret.spellings.join("\n")}\n`;
    const search = ["grep", "--quiet", "--fixed-strings", "-f", "-", base];
    if ((await askGit(place.top, search, { env: place.env, input })) !== undefined) committed.add(secret);
  }
  return found.flatMap(([path, secret]) => (committed.has(secret) ? [] : [{ path, origin: secret.origin }]));
}

/** Looks for secrets in a stream, across the borders of its chunks. */
class Scan {
  readonly found = new Set<KnownSecret>();
  start = "";
  readonly #needles: Needles;
  #end: Buffer = Buffer.alloc(0);

  constructor(needles: Needles) {
    this.#needles = needles;
  }

  add(chunk: Buffer): void {
    if (this.start.length < LONGEST_POINTER) this.start += chunk.toString("latin1", 0, LONGEST_POINTER);
    const bytes = Buffer.concat([this.#end, chunk]);
    let longest = 0;
    for (const [secret, needle] of this.#needles) {
      if (bytes.includes(needle)) this.found.add(secret);
      longest = Math.max(longest, needle.length);
    }
    this.#end = bytes.subarray(-longest);
  }
}

/** A scan of each blob, by its id. Git prints `ID blob SIZE`, then the content, each followed by a newline. */
async function scanBlobs({ top, env }: Place, ids: string[], needles: Needles): Promise<Map<string, Scan>> {
  const found = new Map<string, Scan>();
  if (ids.length === 0) return found;
  let [heading, left, scan] = ["", 0, new Scan(needles)];
  const onOutput = (chunk: Buffer): void => {
    for (let at = 0; at < chunk.length; ) {
      const end = left > 0 ? Math.min(chunk.length, at + left) : chunk.indexOf("\n", at) + 1 || chunk.length;
      if (left > 0) {
        scan.add(chunk.subarray(at, end));
        left -= end - at;
      } else heading += chunk.toString("latin1", at, end);
      at = end;
      if (!heading.endsWith("\n")) continue;
      const [id = "", , size] = heading.split(" ");
      [heading, left, scan] = ["", size === undefined ? 0 : Number(size) + 1, new Scan(needles)];
      found.set(id, scan);
    }
  };
  await git(top, ["cat-file", "--batch"], { env, input: `${[...new Set(ids)].join("\n")}\n`, onOutput });
  return found;
}
