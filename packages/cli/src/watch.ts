import { constants } from "node:os";
import { isatty } from "node:tty";
import type { MissionState } from "@mission-ledger/core/state";
import type { RunUpdate, Watch } from "@mission-ledger/engine/workspace";
import { stepLine } from "@mission-ledger/views/step-text";
import { RunStory } from "@mission-ledger/views/terminal/run-story";
import { say, warn } from "./output.ts";

const LONGEST_STOP_MS = 9000;

export interface RunView {
  tell(update: RunUpdate): void;
  close(): void;
}

/** Puts a run's updates into lines: about one a sprint, and tick's steps only for whoever asks. */
export class Narrator {
  readonly story: RunStory = new RunStory();
  readonly #isVerbose: boolean;
  #waitingUntil: string | undefined;

  /** `start` is for a sprint that an earlier run left open, which closes before the first step. */
  constructor(start: MissionState | undefined, isVerbose: boolean) {
    if (start) this.story.catchUp(start);
    this.#isVerbose = isVerbose;
  }

  linesFor(update: RunUpdate): string[] {
    switch (update.type) {
      case "step": {
        const { state, step } = update;
        this.story.catchUp(state);
        // A wait for the run's own sprints is no news. Any other would look like a hang.
        const isIdle = step.action === "WAIT" && !state.sprints.some(({ owner }) => owner !== undefined);
        const isNews = isIdle && step.until !== this.#waitingUntil;
        if (isIdle) this.#waitingUntil = step.until;
        return [...(isIdle ? this.story.flush() : []), ...(this.#isVerbose || isNews ? [stepLine(step)] : [])];
      }
      case "appended":
        return this.story.tell(update.events);
      case "warning":
        return [`warning: ${update.text}`];
      case "measuring":
        return [];
    }
  }
}

/** For a log or a pipe. */
export function plainView(narrator: Narrator): RunView {
  return {
    tell: (update) => narrator.linesFor(update).forEach(say),
    close: () => narrator.story.flush().forEach(say),
  };
}

/** Turns Ctrl-C and SIGTERM into an abort, so that children are ended and the sprint is closed before the process exits. */
export function watchSignals(tell: Watch["tell"] = (update) => update.type === "warning" && warn(update.text)): Watch {
  const controller = new AbortController();
  const interrupt = (name: NodeJS.Signals): void => {
    if (!controller.signal.aborted) warn(`Stopping on ${name}.`);
    controller.abort(name);
    // Such as behind a lock that a suspended process holds. The next run clears up, as after a kill.
    setTimeout(() => process.exit(128 + constants.signals[name]), LONGEST_STOP_MS).unref();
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
