import { isatty } from "node:tty";
import { RefusalError } from "@mission-ledger/core/problem";
import { notify } from "@mission-ledger/runner/notify";
import { run as runMission } from "@mission-ledger/runner/run";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { status, statusText } from "@mission-ledger/views/status";
import type { Call } from "../call.ts";
import { homeOf } from "../home.ts";
import { warn } from "../output.ts";
import { stdoutScreen } from "../screen.ts";
import { type Answer, EXIT } from "../spec.ts";
import { interruptedExit, plainView, watchSignals } from "../watch.ts";

export async function run(call: Call): Promise<Answer> {
  const home = homeOf(call);
  const command = call.text("notify");
  const tellPerson = async (step: Step): Promise<void> => {
    const failure = command && (await notify(command, home.root, step));
    if (failure) warn(failure);
  };
  const isLive = isatty(1) && isatty(2) && process.env.TERM !== "dumb";
  const isVerbose = call.flag("verbose");
  const view = isLive ? (await import("../live.ts")).liveView(home, isVerbose) : plainView(isVerbose);
  const watch = watchSignals(view.tell);
  const { state, step } = await runMission(home, watch)
    .finally(() => view.close())
    .catch(async (error: unknown) => {
      // Someone asleep most needs to hear of a night that ended in an error.
      const [problem = { code: "failed", message: String(error) }] =
        error instanceof RefusalError ? error.problems : [];
      await tellPerson(blocked(problem));
      throw error;
    });
  await tellPerson(step);
  const standing = status(state, step);
  return {
    json: standing,
    text: statusText(standing, await stdoutScreen()),
    exit: step.action === "DONE" ? EXIT.ok : (interruptedExit(watch) ?? EXIT.refused),
  };
}
