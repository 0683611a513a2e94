import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ApprovedState } from "@mission-ledger/core/approval";
import { isHandedToAgent } from "@mission-ledger/core/environment";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { setupLacks, setupProblem } from "@mission-ledger/git/checkouts/cache";
import type { PrivateCheckout } from "@mission-ledger/git/checkouts/checkout";
import { commitStaged } from "./candidate.ts";
import { PLAIN_SUBJECTS, plainMessage } from "./commit-message.ts";
import { failureLines } from "./failure-lines.ts";
import type { PlainMessage } from "./journal.ts";

const SAMPLE_SPRINT = "0".repeat(26);
const SAMPLE_FILE = "mission-trial-commit.txt";

/**
 * Does all that a sprint's commit will need, before any is paid for: `setup`, signing, the hooks and a message.
 * Throws a `RefusalError` that names the cause.
 */
export async function tryCommitting(
  checkout: PrivateCheckout,
  state: ApprovedState,
  tip: string,
  { pushes }: { pushes: boolean },
): Promise<PlainMessage> {
  const { baseline, approval } = state;
  const { repository, settings } = checkout.source;
  const failure = await checkout.ready(tip, approval.mission, join(repository.cache, "setup.log"));
  if (failure && !isHandedToAgent(state))
    throw new RefusalError(setupProblem(failure, setupLacks(checkout, approval.mission.setup, failure)));
  await checkout.lend(tip);
  const tree = await checkout.git(["write-tree"]);

  const signed = settings.signs
    ? await checkout.outgoing.commit(tree, tip, "Try signing", { signed: true })
    : undefined;
  if (signed?.ok === false)
    throw refused(
      "Git can't sign a commit with nobody at the keyboard. Unlock the key, or turn off commit.gpgsign.",
      signed.error,
    );

  const { commitMessage } = approval.mission;
  const templates = commitMessage === undefined ? PLAIN_SUBJECTS : [commitMessage];
  const about = { gap: "the mission", sprint: SAMPLE_SPRINT };
  const messages = templates.map((template) =>
    plainMessage(template, template === commitMessage ? { ...about, gap: baseline.criteria[0]?.id ?? "" } : about),
  );
  const guard = {
    base: tip,
    baseline,
    setup: approval.mission.setup,
    proposed: [],
    saveIn: join(repository.cache, "trial"),
  };
  let made = await commitStaged(checkout, guard, tree, messages);
  if ("refusal" in made && !made.isMessageRefused) {
    // Some hooks fail only on an empty list of staged files, which no sprint's commit has.
    writeFileSync(join(checkout.top, SAMPLE_FILE), "A trial commit.\n", { flag: "wx" });
    await checkout.git(["update-index", "--add", SAMPLE_FILE]);
    made = await commitStaged(checkout, guard, await checkout.git(["write-tree"]), messages);
  }
  const tipRefusal = "refusal" in made && !made.isMessageRefused ? made.refusal : undefined;
  // What is pushed can't be taken back, and the hook may be what keeps secrets out of it.
  if (tipRefusal !== undefined && !pushes)
    made = await commitStaged(checkout, guard, made.tree, messages, { skipsHook: true });
  if ("commit" in made) {
    const plain = { template: templates[messages.indexOf(made.message)] ?? "", text: made.message };
    if (tipRefusal === undefined) return plain;
    checkout.source.warn(
      "A commit hook fails on the branch as it is. Commits that it refuses go without it, and it must accept the whole change before the mission is done. If it scans for secrets, those commits are not scanned one by one.",
    );
    return { ...plain, maySkipHook: true };
  }
  if (!made.isMessageRefused)
    throw refused(
      `A commit hook fails on the branch as it is, so it would refuse the sprints' work${pushes ? ", and nothing is pushed without it" : ""}. Mend that, or turn the hook off for the run.`,
      made.refusal,
    );
  const advice = 'Give mission.yaml one that it accepts, such as `commitMessage: "fix: {summary}"`.';
  throw refused(`A hook refuses the commit message "${messages[0]?.trim()}". ${advice}`, made.refusal);
}

function refused(cause: string, output: string): RefusalError {
  return new RefusalError(problem("commit-refused", `${cause}\n${failureLines(output)}`));
}
