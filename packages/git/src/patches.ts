import { posix } from "node:path";
import { git, nulSeparated } from "@mission-ledger/system/git";
import type { GitAccess } from "./committed-files.ts";

/** The files that a change touches, a line each, and its patch. */
export type Change = Record<"files" | "patch", string>;

/** What differs between two commits: in some files, named from the mission's folder, and in all others. */
export async function changeBetween(
  { top, prefix }: GitAccess,
  from: string,
  to: string,
  files: string[],
): Promise<[own: Change, rest: Change]> {
  const settings = ["-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m"];
  const diff = (...form: string[]): Promise<string> =>
    git(top, [...settings, "diff-tree", "-r", "-M", ...form, "--end-of-options", from, to]);
  const wanted = new Set(files.map((path) => posix.join(prefix, path)));
  const fields = nulSeparated(await diff("--name-status", "-z"));
  const patches = (await diff("--patch")).split(/^(?=diff --git )/m);
  const [own, rest] = [
    { files: "", patch: "" },
    { files: "", patch: "" },
  ];
  // Both listings are in one order. A rename has two paths, and a file that became a link has two patches.
  while (fields.length > 0) {
    const status = fields.shift() ?? "";
    const paths = fields.splice(0, status.startsWith("R") ? 2 : 1);
    const part = paths.some((path) => wanted.has(path)) ? own : rest;
    part.files += `${part.files && "\n"}${[status, ...paths].join("\t")}`;
    part.patch += patches.splice(0, status === "T" ? 2 : 1).join("");
  }
  return [own, rest];
}
