import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import { isatty } from "node:tty";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { LEDGER_PATH, MISSION_FILE } from "@mission-ledger/git/own-files";
import type { Reader } from "@mission-ledger/runner/open-folder";
import { ifExists } from "@mission-ledger/system/files";
import { askGit } from "@mission-ledger/system/git";
import { type Call, UsageError } from "./call.ts";

/** Every release's page, and its Markdown. A checkout may have changed the line ends. */
const EARLIER_REPORT = [
  /^\uFEFF?<!doctype html>.*<p class="faint">Mission report · /s,
  /^\uFEFF?## .*\n- \*\*Audit:\*\* \d+ decisions? replayed, /s,
];
const LARGEST_REPORT = 10_000_000;

/** Undefined for stdout. A page is no use on a terminal, and among the project's files it would outdate the newest report. */
export async function destination(call: Call, { home }: Reader, format: string): Promise<string | undefined> {
  const named = call.text("out");
  if (named === "-" || (named === undefined && (format !== "html" || call.json || !isatty(1)))) return undefined;
  if (named === undefined && home) return home.local.place("report.html");
  const name = named ?? "report.html";
  if (name.trim() === "" || [MISSION_FILE, basename(LEDGER_PATH)].includes(basename(name).toLowerCase()))
    throw new UsageError(`--out needs a file of its own, such as report.${format}, not "${name}".`);
  const path = resolve(call.cwd, name);
  const obstacle = name.endsWith("/") || name.endsWith(sep) ? "names a folder" : await obstacleAt(path);
  if (!obstacle) return path;
  const message = `--out ${name} ${obstacle}. Nothing was written: name a new file, or an earlier report.`;
  throw new RefusalError(problem("out-taken", message));
}

async function obstacleAt(path: string): Promise<string | undefined> {
  const stats = ifExists(() => statSync(path));
  if (!stats) {
    const above = dirname(path);
    return ifExists(() => statSync(above))?.isFile() ? "is inside a file" : undefined;
  }
  if (stats.isDirectory()) return "is a folder";
  // A pipe or a device has nothing to lose.
  if (!stats.isFile()) return undefined;
  const text = stats.size < LARGEST_REPORT ? readFileSync(path, "utf8") : undefined;
  if (EARLIER_REPORT.some((mark) => mark.test(text ?? ""))) return undefined;
  const real = realpathSync(path);
  if (await askGit(dirname(real), ["--literal-pathspecs", "ls-files", "--", basename(real)]))
    return "is a tracked file, and not a report";
  // `mktemp` makes an empty one.
  return text?.trim() === "" ? undefined : "is there already, and is not a report";
}

export function writeReport(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
