import { hash } from "node:crypto";
import { join } from "node:path";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import type { Repository } from "../repository.ts";

/** The last commit on which this `setup` ran and succeeded, in any checkout on this machine. */
export function lastSetUp({ cache }: Repository, setup: string | undefined): string | undefined {
  return new LocalFolder(cache).read(fileOf(setup)) || undefined;
}

export function noteSetUp({ cache }: Repository, setup: string, commit: string): void {
  new LocalFolder(cache).replace(fileOf(setup), commit);
}

function fileOf(setup = ""): string {
  return join("set-up", hash("sha256", setup).slice(0, 24));
}
