import { policyOf } from "@mission-ledger/core/approval";
import { fold } from "@mission-ledger/core/fold";
import type { NextStep } from "@mission-ledger/engine/workspace";
import { status } from "@mission-ledger/views/status";
import { liveText } from "@mission-ledger/views/terminal/live-text";
import type { Progress } from "@mission-ledger/workspace/progress";
import { createLogUpdate } from "log-update";
import { say } from "./output.ts";
import { terminalScreen } from "./terminal.ts";
import { progressLines } from "./watch.ts";

const REDRAW_MS = 1000;

export interface LiveView {
  tell(progress: Progress): void;
  close(): void;
}

/** A panel that is redrawn in place, under the lines that stay. */
export function liveView(): LiveView {
  // The cursor stays, since a run that is killed could not bring it back.
  const redraw = createLogUpdate(process.stderr, { showCursor: true });
  const runBegan = Date.now();
  let stepBegan = runBegan;
  let standing: NextStep | undefined;
  let measuring: string | undefined;
  let isClosed = false;

  const draw = (): void => {
    if (!standing || isClosed) return;
    const { state, step } = standing;
    const { sprintTimeout } = policyOf(state);
    const activity = { runMs: Date.now() - runBegan, stepMs: Date.now() - stepBegan, measuring, sprintTimeout };
    redraw(liveText(status(state, step), activity, terminalScreen(process.stderr)));
  };
  const take = (progress: Progress): void => {
    if (progress.type === "step" || progress.type === "measuring") {
      stepBegan = Date.now();
      measuring = progress.type === "measuring" ? progress.criterion : undefined;
    }
    if (progress.type === "step") standing = progress;
    if (progress.type === "appended" && standing) {
      const { state, step } = standing;
      standing = {
        step,
        state: fold(
          progress.events.filter(({ seq }) => seq > state.seq),
          state,
        ),
      };
    }
  };
  const timer = setInterval(draw, REDRAW_MS);
  // A warning of the signal is about to be written below the panel, which could then no longer be erased.
  const close = (): void => {
    if (!isClosed) redraw.clear();
    isClosed = true;
    clearInterval(timer);
  };
  process.prependOnceListener("SIGINT", close).prependOnceListener("SIGTERM", close);
  process.stderr.on("error", () => undefined);

  return {
    tell(progress: Progress): void {
      take(progress);
      const lines = progressLines(progress);
      if (lines.length > 0 && !isClosed) redraw.clear();
      lines.forEach(say);
      draw();
    },
    close,
  };
}
