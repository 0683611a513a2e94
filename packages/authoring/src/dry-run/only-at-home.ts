import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { ApprovedMission, Criterion } from "@mission-ledger/core/schema/mission";
import { listed } from "@mission-ledger/core/words";
import { fromMissionFolder, isOwnFile } from "@mission-ledger/git/own-files";
import { Repository } from "@mission-ledger/git/repository";
import { textBehind } from "@mission-ledger/measure/files-behind";
import { nulSeparated } from "@mission-ledger/system/git";
import { INSTALLED, TOOL_CACHES } from "@mission-ledger/system/tool-files";
import { surveyProject } from "../init/project.ts";

const MOST_NAMED = 5;
const isInstalled = (path: string): boolean => [...INSTALLED, "vendor"].includes(posix.basename(path));
const BUILT = /^(?:dist|build|out|target)$/;
const SETTINGS = /^\.env|\.env$|\.local\b|^\.npmrc$/;
const NO_INPUT = /^(?:\.idea|\.vscode|coverage)$|\.(?:log|pyc|swp)$/;

/** What the person's checkout has and a private one lacks, from the mission's folder. */
export interface OnlyAtHome {
  ignored: string[];
  uncommitted: string[];
}

export async function onlyAtHome(root: string, checkout: string): Promise<OnlyAtHome> {
  const repository = new Repository(root);
  const listing = await repository.git([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  const fromHome = (paths: string[]): string[] =>
    paths
      .filter((path) => !isOwnFile(path, repository.prefix))
      .map((path) => fromMissionFolder(repository.prefix, path));
  const isLacking = (path: string): boolean =>
    !NO_INPUT.test(posix.basename(path)) &&
    !TOOL_CACHES.includes(posix.basename(path)) &&
    !existsSync(join(checkout, path));
  return {
    ignored: fromHome(nulSeparated(listing).filter(isLacking)),
    uncommitted: fromHome(await repository.uncommitted()),
  };
}

interface Failure {
  criterion: Criterion;
  output: string;
}

function namedBy(root: string, { criterion, output }: Failure): (path: string) => boolean {
  const command = criterion.check ?? criterion.measure ?? "";
  const words = new Set(`${output}\n${textBehind(root, command)}`.split(/[^\p{L}\p{N}_.@-]+/u));
  return (path) => words.has(posix.basename(path));
}

export function namedAndIgnored(root: string, failure: Failure, { ignored }: OnlyAtHome): string[] {
  return ignored.filter(namedBy(root, failure));
}

/** What to change, for a criterion that works only at home. A file that its command or its output names comes first. */
export async function likelyCause(
  root: string,
  { setup, carry = [] }: ApprovedMission,
  failure: Failure,
  lacking: OnlyAtHome,
): Promise<string> {
  const isNamed = namedBy(root, failure);
  const isA =
    (kind: RegExp) =>
    (path: string): boolean =>
      kind.test(posix.basename(path));
  const named = lacking.ignored.filter(isNamed);
  const uncommitted = lacking.uncommitted.filter(isNamed);
  const usual = lacking.ignored.filter((path) => isInstalled(path) || isA(SETTINGS)(path));
  const ignored = named.length + uncommitted.length > 0 ? named : usual.length > 0 ? usual : lacking.ignored;
  const [installed, built] = [ignored.filter(isInstalled), ignored.filter(isA(BUILT))];
  const files = ignored.filter((path) => !installed.includes(path) && !built.includes(path)).slice(0, MOST_NAMED);
  const edits = named.length + uncommitted.length > 0 ? uncommitted : lacking.uncommitted;

  const proposed = installed.length > 0 && setup === undefined ? (await surveyProject(root)).setup : undefined;
  const install = proposed
    ? `add \`setup: ${proposed}\``
    : `${setup === undefined ? "add a `setup` that installs" : "have `setup` install"} it`;
  const advice = [
    installed.length > 0 && `That lacks ${listed(installed)}: ${install}.`,
    files.length > 0 &&
      `Git ignores ${listed(files)}: if the check needs that, use \`carry: [${[...carry, ...files].join(", ")}]\`.`,
    built.length > 0 &&
      `Git ignores ${listed(built)}: have the check build it, since what \`setup\` builds goes stale.`,
    edits.length > 0 && `It may need your uncommitted changes to ${listed(edits)}: commit them.`,
  ].filter((one) => one !== false);
  return (
    advice.join(" ") ||
    "It may need something that `setup` should install, or an ignored file that `carry` should list."
  );
}
