import { dirname } from "node:path";
import { branchFor } from "@mission-ledger/authoring/branch";
import { oneLine } from "@mission-ledger/core/plain";
import type { Watch } from "@mission-ledger/engine/workspace";
import { agrees, canAsk } from "../ask.ts";
import { type Call, UsageError } from "../call.ts";
import { folderOf } from "../open.ts";
import { print, say, warn } from "../output.ts";
import { personOf } from "../person.ts";
import { planInput } from "../plan-input.ts";
import { requireSandboxOrConsent, termsOf, type Written, writePlan } from "../planning.ts";
import { howToGoOn, missionFlag, summary } from "../proposal-text.ts";
import { interruptedExit, unlessInterrupted, watchSignals } from "../signals.ts";
import { type Answer, EXIT } from "../spec.ts";
import { untilOf } from "../until.ts";
import { run } from "./run.ts";

export async function start(call: Call): Promise<Answer> {
  // All that can be refused is, before a planner is paid.
  const until = untilOf(call);
  const by = await personOf(call);
  if (!call.flag("yes") && !canAsk())
    throw new UsageError(
      "There is no terminal to ask at. Give --yes, or use `mission plan` to read the mission first.",
    );
  const input = await planInput(call);
  const watch = watchSignals();
  return unlessInterrupted(watch, async () => {
    await requireSandboxOrConsent(call, watch);
    const branch = call.text("branch") ?? (call.flag("add") ? undefined : await branchFor(call.cwd, input.plan));
    const made = await writePlan(call, { ...input, ...watch, willRun: true }, branch);
    call.place = { root: dirname(made.path) };
    let isApproved = false;
    try {
      isApproved = await approvedBy(by, call, made, watch, until);
    } finally {
      if (!isApproved) show(call, ["", ...(await howToGoOn(call, made))]);
    }
    if (!isApproved) return { json: { ...made, approved: false }, exit: interruptedExit(watch) ?? EXIT.refused };
    const flag = await missionFlag(call, made);
    if (flag) say(`There is another mission here, so give later commands${flag}.`);
    return run(call, until);
  });
}

/** Tries the checks, shows what would be approved, and asks. */
async function approvedBy(by: string, call: Call, made: Written, watch: Watch, until?: Date): Promise<boolean> {
  const folder = folderOf(call);
  say("Trying the checks.");
  // A planner wrote some of them, and nobody has read those yet.
  const { results, warnings } = await folder.dryRun(watch, { onlyPrivately: true });
  if (watch.signal.aborted) return false;
  // `--until tomorrow` means midnight, which the person should see before saying yes.
  const terms = [...(until ? [`Until: ${until.toString()}`] : []), ...termsOf(made)];
  show(call, ["", ...summary(call, made, { results, terms }), ""]);
  warnings.forEach(warn);
  const { changedPins = [], hasSpent } = made;
  const question = changedPins.length > 0 ? "Accept those files, approve this, and start?" : "Approve this, and start?";
  if (!call.flag("yes") && !(await agrees(question, watch.signal))) return false;
  const approved = await folder.approve({
    by,
    newBaseline: changedPins.length > 0,
    resetBudget: hasSpent || undefined,
  });
  for (const warning of approved.warnings) if (!warnings.includes(warning)) warn(oneLine(warning));
  return true;
}

function show({ json }: Call, lines: string[]): void {
  (json ? say : print)(lines.join("\n"));
}
