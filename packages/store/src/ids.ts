import { hash } from "node:crypto";
import { ulid } from "ulid";

/**
 * Makes the ULIDs of one decision. Ids need to be unique, not unguessable. With a seed they depend only on it, the
 * time and the place in the ledger, which makes a run repeatable.
 */
export function idMaker(now: string, lastSeq: number, seed?: string): () => string {
  let draws = 0;
  const seeded = (): number =>
    Number.parseInt(hash("sha256", `${seed} ${lastSeq} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
  return () => ulid(Math.max(Date.parse(now), 1), seed === undefined ? Math.random : seeded);
}
