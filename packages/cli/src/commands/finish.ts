import { relative } from "node:path";
import { oneLine, shellWord } from "@mission-ledger/core/plain";
import type { Call } from "../call.ts";
import { folderOf } from "../open.ts";
import { watching } from "../signals.ts";
import type { Answer } from "../spec.ts";

export async function finish(call: Call): Promise<Answer> {
  const options = { unmet: call.flag("unmet"), codeOnly: call.flag("code-only"), output: !call.flag("no-output") };
  const finished = await folderOf(call).finish({ ...options, ...watching() });
  const { name, archive, codeBranch, title, bodyFile, commands, worktree, keptWork } = finished;
  const lines = [
    `Finished ${name}. Its mission file and ledger are in ${oneLine(relative(call.cwd, archive))}.`,
    ...(codeBranch ? [`The branch ${codeBranch} has the work alone.`] : []),
    ...keptWork.map(({ gap, ref }) => `Work on ${oneLine(gap)} did not land, and is kept. To see it: git show ${ref}`),
    `Title: ${title}`,
    `Body: ${oneLine(relative(call.cwd, bodyFile))}`,
    ...(commands.length > 0 ? ["", "Nothing was pushed. To open the pull request:"] : []),
    ...commands.map((one) => `  ${one}`),
    ...(worktree
      ? ["Once it is merged:", `  git worktree remove ${shellWord(relative(call.cwd, worktree) || ".")}`]
      : []),
  ];
  return { json: finished, text: lines.join("\n") };
}

export async function reopen(call: Call): Promise<Answer> {
  const reopened = await folderOf(call).reopen({ name: call.args[0]?.trim() });
  const { name, directory, changedPins } = reopened;
  const place = relative(call.cwd, directory);
  const mission = place.startsWith("..") ? `mission -C ${shellWord(place)}` : "mission";
  const changed = [
    "These protected files have changed since it was finished:",
    ...changedPins.map((path) => `  ${oneLine(path)}`),
    `To accept them as they are now, run \`${mission} baseline new\`.`,
  ];
  const lines = [
    `Reopened ${name}${place && ` in ${oneLine(place)}`}, with its hints and history.`,
    ...(changedPins.length > 0 ? changed : []),
    `To give it more to do, run \`${mission} start --add TEXT\`, or \`${mission} plan --add TEXT\` to edit it first.`,
  ];
  return { json: reopened, text: lines.join("\n") };
}
