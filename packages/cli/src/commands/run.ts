import { isatty } from "node:tty";
import { isOfType } from "@mission-ledger/core/event";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { openQuestions } from "@mission-ledger/core/steering";
import { notify } from "@mission-ledger/runner/night/notify";
import { run as runMission } from "@mission-ledger/runner/night/run";
import { blocked, type Step } from "@mission-ledger/tick/step";
import { status } from "@mission-ledger/views/status";
import { statusText } from "@mission-ledger/views/terminal/status-text";
import type { Call } from "../call.ts";
import { homeOf } from "../home.ts";
import { Narrator, plainView } from "../narrator.ts";
import { warn } from "../output.ts";
import { stdoutScreen } from "../screen.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import { type Answer, EXIT } from "../spec.ts";

const NO_WORK =
  "Every criterion passed before any sprint, so there was nothing to do. If work is left, add a criterion that fails.";

export async function run(call: Call): Promise<Answer> {
  const home = homeOf(call);
  const command = call.text("notify");
  const tellPerson = async (step: Step): Promise<void> => {
    const failure = command && (await notify(command, home.root, step, watch.signal));
    if (failure) warn(failure);
  };
  const isLive = isatty(1) && isatty(2) && process.env.TERM !== "dumb";
  const read = await home.ledger.read();
  const narrator = new Narrator("code" in read ? undefined : read.value, call.flag("verbose"));
  const view = isLive ? (await import("../live.ts")).liveView(home, narrator) : plainView(narrator);
  // A question goes out when it is asked, and the run doesn't wait for that.
  const asked: Promise<void>[] = [];
  const watch = watchSignals((progress) => {
    view.tell(progress);
    for (const event of progress.type === "appended" ? progress.events : [])
      if (command && isOfType(event, "sprint.closed") && event.data.question) asked.push(ask(event.data.sprint));
  });
  const ask = async (sprint: string): Promise<void> => {
    const question = openQuestions(await home.ledger.state()).find((one) => one.sprint === sprint);
    if (!question) return;
    const { gap, text } = question;
    const step = blocked(problem("question", `${gap}: ${text}`, `mission hint ANSWER --gap ${gap}`), { gaps: [gap] });
    await tellPerson(Object.assign(step, { question: text, running: true }));
  };
  const { state, step } = await runMission(home, watch)
    .finally(() => view.close())
    .finally(() => Promise.all(asked))
    .catch(async (error: unknown) => {
      // Someone asleep most needs to hear of a night that ended in an error.
      const [cause = problem("failed", String(error))] = error instanceof RefusalError ? error.problems : [];
      await tellPerson(blocked(cause));
      throw error;
    });
  await tellPerson(step);
  if (step.action === "DONE" && state.sprintsClosed === 0) warn(NO_WORK);
  const current = status(state, step);
  return {
    json: current,
    text: statusText(current, await stdoutScreen()),
    exit: step.action === "DONE" ? EXIT.ok : (interruptedExit(watch) ?? EXIT.refused),
  };
}
