// Finds the changes that leave code as it is, and keep a check from seeing it.

import { posix } from "node:path";
import { plain } from "@mission-ledger/core/plain";
import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import { listed } from "@mission-ledger/core/words";
import { isCutInTheMiddle } from "@mission-ledger/system/output";
import ignore from "ignore";
import { type Check, idsOf } from "./checks.ts";
import { type FileDiff, pathsOf } from "./diff.ts";
import type { MeasuredCandidate } from "./measured-candidate.ts";
import { TOOLS, type Tool } from "./tools.ts";

interface Hidden {
  file: FileDiff;
  checks: Check[];
  how: string;
}

/** Git's and ripgrep's are heeded by many tools. The others are named for theirs. */
export const IGNORE_FILE = /(?:^|\/)\.(git|rg|eslint|prettier|stylelint|)ignore$/;
const DEFINITION = /^[ \t]*(?:export\s+)?(?:pub\s+)?(?:async\s+)?(?:function|class|def|fn|func|const|let|var)\s/m;
const NO_CODE = /\/\*[\s\S]*?\*\/|^[ \t]*(?:\/\/|#).*|export\s*\{\s*\};?|^package \w+|^pass$|\s/gm;

export async function takenOutOfSight(
  candidate: MeasuredCandidate,
  diff: FileDiff[],
  checks: Check[],
  tracked: string[],
): Promise<CheckChange[]> {
  const gone = new Set(diff.flatMap(({ from, to, isCopy }) => (from !== to && !isCopy ? (from ?? []) : [])));
  const staying = [...tracked.filter((path) => !gone.has(path)), ...diff.flatMap(({ to }) => to ?? [])];
  // A protected file is a weakening already.
  const fixed = new Set(candidate.files.filter(({ protection }) => protection === "fixed").map(({ path }) => path));
  const addedByStem = new Map(diff.flatMap((file) => (file.from || !file.to ? [] : [[stemOf(file.to), file]])));
  const hidden = [
    ...diff.filter(({ to }) => !fixed.has(to ?? "")).flatMap((file) => configured(file, checks, staying)),
    ...diff.flatMap((file) => ignored(file, checks, staying)),
    ...diff.flatMap((file) => madeUnreadable(file, addedByStem, checks)),
    ...(await withFindings(candidate, diff, checks, tracked)),
  ];
  if (hidden.length === 0) return [];
  const once = [...new Map(hidden.toReversed().map((one) => [pathsOf(one.file).join("\0"), one])).values()].reverse();
  return [
    {
      kind: "out-of-sight",
      files: [...new Set(once.flatMap(({ file }) => pathsOf(file)))],
      criteria: idsOf(hidden.flatMap((one) => one.checks)),
      detail: listed(
        once.map(({ how }) => how),
        3,
      ),
    },
  ];
}

/** A file at the top that is there already and is not protected was left open on purpose. */
function configured(file: FileDiff, checks: Check[], staying: string[]): Hidden[] {
  const { from, to, before, after } = file;
  if (to === undefined) return [];
  const isNew = from !== to;
  const folder = `${posix.dirname(to)}/`;
  // The go command passes over a folder that is a module of its own.
  const splitsModule =
    isNew && to.endsWith("/go.mod") && staying.some((path) => path.startsWith(folder) && path.endsWith(".go"));
  const configures = ({ settings = [], reads }: Tool): boolean =>
    (splitsModule && reads.test("a.go")) ||
    settings.some(([name, holds]) => {
      if (!name.test(to) || holds?.test(after) === false) return false;
      return isNew || (holds ? !holds.test(before) : to.includes("/"));
    });
  const affected = checks.filter(({ tools }) => tools.some(configures));
  const names = new Set(affected.flatMap(({ tools }) => tools.filter(configures)).map(({ name }) => name));
  return affected.length > 0 ? [{ file, checks: affected, how: `${to} configures ${listed([...names])}` }] : [];
}

function ignored(file: FileDiff, checks: Check[], staying: string[]): Hidden[] {
  const [, owner] = IGNORE_FILE.exec(file.to ?? file.from ?? "") ?? [];
  if (owner === undefined) return [];
  const path = file.to ?? file.from ?? "";
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const rules = (text: string): ignore.Ignore => ignore({ ignoreCase: false, allowRelativePaths: true }).add(text);
  const [was, is] = [rules(file.from === path ? file.before : ""), rules(file.after)];
  const covered = staying.filter(
    (one) => one.startsWith(folder) && is.ignores(one.slice(folder.length)) && !was.ignores(one.slice(folder.length)),
  );
  const isGeneral = ["git", "rg", ""].includes(owner);
  const seenBy = ({ tools }: Check): string[] => {
    const own = tools.filter(({ name }) => isGeneral || name === owner);
    // A command of the person's own may search any code.
    const readers = tools.length === 0 && isGeneral ? TOOLS : own;
    return covered.filter((one) => readers.some(({ reads }) => reads.test(one)));
  };
  const affected = checks.filter((check) => seenBy(check).length > 0);
  const files = listed([...new Set(affected.flatMap(seenBy))], 3);
  return affected.length > 0 ? [{ file, checks: affected, how: `${path} now ignores ${files}` }] : [];
}

/** Code that moves to a name which a tool passes over. Git sees no rename where much of it was rewritten too. */
function madeUnreadable(file: FileDiff, addedByStem: Map<string, FileDiff>, checks: Check[]): Hidden[] {
  const { from } = file;
  if (from === undefined || from === file.to) return [];
  const moved = file.to ? file : addedByStem.get(stemOf(from));
  const to = moved?.to;
  if (moved === undefined || to === undefined) return [];
  const affected = checks.filter(({ tools, failsOnTip }) =>
    tools.some(
      ({ reads, isRunner }) => !isRunner && reads.test(from) && !reads.test(to) && (!file.isCopy || failsOnTip),
    ),
  );
  const how = `${from} became ${to}, which the check doesn't read`;
  return affected.length > 0 ? [{ file: { ...file, to }, checks: affected, how }] : [];
}

function stemOf(path: string): string {
  return path.replace(/\.\w+$/, "");
}

/** A file that a check complains of on the tip, and that is then out of the way. */
async function withFindings(
  { runAt, tip, commit }: MeasuredCandidate,
  diff: FileDiff[],
  checks: Check[],
  tracked: string[],
): Promise<Hidden[]> {
  const fates = diff.flatMap((file) => fateOf(file) ?? []);
  const hidden: Hidden[] = [];
  for (const check of fates.length > 0 ? checks : []) {
    const linters = check.tools.filter(({ isRunner }) => !isRunner);
    if (!check.mayHaveFindings || (check.runsTests && linters.length === 0)) continue;
    const before = findingsIn((await runAt(tip, check.criterion))?.output, linters, tracked);
    for (const { file, path, fate } of fates.filter(({ path }) => before(path))) {
      const isRenamed = file.to !== undefined && file.from === path && file.to !== path;
      const output = isRenamed ? (await runAt(commit, check.criterion))?.output : undefined;
      // Its findings have followed it.
      if (output && !isCutInTheMiddle(output) && findingsIn(output, linters, tracked)(file.to ?? "")) continue;
      hidden.push({ file, checks: [check], how: `${path} has findings, and ${fate}` });
    }
  }
  return hidden;
}

function fateOf(file: FileDiff): { file: FileDiff; path: string; fate: string } | undefined {
  const { from, to, before, after, isCopy } = file;
  // A type checker reads a stub in place of the module beside it.
  if (to?.endsWith(".pyi") && from !== to) return { file, path: to.slice(0, -1), fate: `${to} now stands for it` };
  if (from === undefined || isCopy) return undefined;
  if (from !== to) return { file, path: from, fate: to === undefined ? "was deleted" : `was renamed to ${to}` };
  const isEmptied = after.replace(NO_CODE, "") === "" && DEFINITION.test(before);
  return isEmptied ? { file, path: from, fate: "was emptied" } : undefined;
}

/** Tools name a file from the folder that they run in, or by its whole path. An unknown tool must give a line too. */
function findingsIn(output: string | undefined, linters: Tool[], tracked: string[]): (path: string) => boolean {
  const isRead = (path: string): boolean => linters.some(({ reads }) => reads.test(path));
  if (output === undefined) return () => false;
  const text = plain(output).replaceAll("\\", "/");
  const isNamedAs = (name: string, isWhole: boolean, needsLine: boolean): boolean => {
    const start = isWhole ? String.raw`(?<![\w.-])` : String.raw`(?<![\w./-])(?:\./)?`;
    const end = needsLine ? String.raw`(?:[:(]|", line )\d` : String.raw`(?![\w/-]|\.\w)`;
    return new RegExp(start + name.replace(/[^\w/]/g, "\\$&") + end).test(text);
  };
  return (path) => {
    if (isCutInTheMiddle(text) && isRead(path)) return true;
    if (!text.includes(posix.basename(path))) return false;
    const needsLine = !isRead(path);
    // `lib/a.ts` is not a finding in `a.ts`.
    const hasNamesake = tracked.some((other) => other.endsWith(`/${path}`) && isNamedAs(other, true, needsLine));
    const parts = path.split("/");
    const shorter = parts.slice(1).map((_, index) => parts.slice(index + 1).join("/"));
    return (
      isNamedAs(path, !hasNamesake, needsLine) ||
      shorter.some((name) => !tracked.includes(name) && isNamedAs(name, false, needsLine))
    );
  };
}
