import type { MissionState } from "@mission-ledger/core/state";
import type { RunUpdate } from "@mission-ledger/engine/workspace";
import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { stepLine } from "@mission-ledger/views/step-text";
import { RunStory } from "@mission-ledger/views/terminal/run-story";
import { say } from "./output.ts";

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
        return [`warning: ${maskKnownSecrets(update.text)}`];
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
