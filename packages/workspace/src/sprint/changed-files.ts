import { hash } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ifExists, stampOf } from "@mission-ledger/system/files";
import { checkoutOfSync } from "@mission-ledger/system/git";
import { globSync } from "tinyglobby";
import type { Checkout } from "../git/checkout.ts";
import { isLog, isMissionRecord } from "../git/left-out.ts";
import { type Listing, listCheckout } from "../git/listing.ts";

/** Returns a function that says whether any file has changed since this call. */
export function watchFiles(root: string): () => boolean {
  const look = (): Listing | string => {
    const top = checkoutOfSync(root);
    return top === undefined ? stampsOutsideGit(root) : listCheckout(top);
  };
  const before = look();
  return () => !isDeepStrictEqual(look(), before);
}

/** The same for a checkout that is clean at `commit`. It costs nothing until it is asked, which is seldom. */
export function watchCleanFiles(checkout: Checkout, commit: string): () => boolean {
  return () => !checkout.survey({ afresh: true }).isClean || !checkout.staged(commit).every(isMissionRecord);
}

function stampsOutsideGit(root: string): string {
  const paths = globSync("**", {
    cwd: root,
    dot: true,
    followSymbolicLinks: false,
    ignore: ["**/.mission/**", "**/node_modules/**"],
  });
  const rows = paths
    .filter((path) => !isLog(path))
    .map((path) => `${path} ${stampOf(ifExists(() => lstatSync(join(root, path), { bigint: true })))}`);
  return hash("sha256", rows.sort().join("\0"));
}
