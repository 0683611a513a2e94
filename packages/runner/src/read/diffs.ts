import { plain } from "@mission-ledger/core/plain";
import type { MissionState, Proposal } from "@mission-ledger/core/state";
import { cut } from "@mission-ledger/core/words";
import { accessFrom } from "@mission-ledger/git/committed-files";
import { changeBetween } from "@mission-ledger/git/patches";
import { errorCode } from "@mission-ledger/system/files";
import { learnSecrets, maskSecrets } from "@mission-ledger/system/secrets";
import { isCommitId } from "@mission-ledger/views/report/evidence";

const MOST_READ = 30;
const LONGEST = { diff: 16_000, oneFile: 8000 };
const REPEATS_THE_NAME = /^index .*\n--- .*\n\+\+\+ .*\n/m;

/** A commit never changes, and the live page asks again and again. */
const known = new Map<string, string>();

/** By sprint, masked and bounded. A proposal whose commit git doesn't have is left out. */
export async function diffsOf(root: string, state: MissionState, proposals: Proposal[]): Promise<Map<string, string>> {
  await learnSecrets(root, state.approval?.mission.carry);
  const diffs = new Map<string, string>();
  for (const { sprint, commit, files } of proposals.slice(0, MOST_READ)) {
    const key = `${root} ${commit} ${sprint}`;
    const diff = known.get(key) ?? (isCommitId(commit) ? await diffOf(root, commit, files) : undefined);
    if (diff === undefined) continue;
    known.set(key, diff);
    diffs.set(sprint, diff);
  }
  return diffs;
}

async function diffOf(root: string, commit: string, files: string[] = []): Promise<string | undefined> {
  try {
    const [own, rest] = await changeBetween(accessFrom(root), `${commit}^`, commit, files);
    // The short ones first, so that a manifest is read before its lock file.
    const patches = maskSecrets(plain(own.patch || rest.patch)).split(/^(?=diff --git )/m);
    const shown = patches
      .sort((one, other) => one.length - other.length)
      .map((one) => upTo(one.replace(REPEATS_THE_NAME, "").trimEnd(), LONGEST.oneFile, commit));
    return upTo(shown.join("\n"), LONGEST.diff, commit);
  } catch (error) {
    if (errorCode(error) !== "EGIT") throw error;
    return undefined;
  }
}

function upTo(text: string, length: number, commit: string): string {
  return text.length <= length
    ? text
    : `${cut(text, length)}\n[the rest is left out: \`git show ${commit.slice(0, 7)}\` has it]`;
}
