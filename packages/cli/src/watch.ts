import { constants } from "node:os";
import { isatty } from "node:tty";
import { eventText } from "@mission-ledger/views/event-text";
import { stepLine } from "@mission-ledger/views/step-text";
import type { Progress, Watch } from "@mission-ledger/workspace/progress";
import { say, warn } from "./output.ts";

/** A progress line, where one says something that the step's own line doesn't. */
export function progressLines(progress: Progress): string[] {
  switch (progress.type) {
    case "step":
      return [stepLine(progress.step)];
    case "appended":
      return progress.events
        .filter(({ type }) => type === "state.assessed" || type === "sprint.closed")
        .map((event) => `  ${eventText(event)}`);
    case "warning":
      return [`warning: ${progress.text}`];
    case "measuring":
      return [];
  }
}

/** Turns Ctrl-C and SIGTERM into an abort, so that children are ended and the sprint is closed before the process exits. */
export function watchSignals(tell: Watch["tell"] = (progress) => progressLines(progress).forEach(say)): Watch {
  const controller = new AbortController();
  const interrupt = (name: NodeJS.Signals): void => {
    if (!controller.signal.aborted) warn(`Stopping on ${name}.`);
    controller.abort(name);
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  // Node undoes nohup's ignoring of SIGHUP, so with no terminal to lose it is ignored here.
  process.on("SIGHUP", isatty(1) ? interrupt : () => undefined);
  return { signal: controller.signal, tell };
}

/** The shell's convention, 128 plus the signal's number, if there was one. */
export function interruptedExit({ signal }: Watch): number | undefined {
  return signal.aborted ? 128 + constants.signals[signal.reason as NodeJS.Signals] : undefined;
}
