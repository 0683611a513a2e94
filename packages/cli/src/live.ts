import { status, statusText } from "@mission-ledger/report/status";
import { showDuration } from "@mission-ledger/report/values";
import type { Standing } from "@mission-ledger/runner/next-step";
import type { Progress } from "@mission-ledger/runner/progress";
import { createLogUpdate } from "log-update";
import { say } from "./output.ts";
import { progressLines } from "./watch.ts";

export interface LiveView {
  tell(progress: Progress): void;
  close(): void;
}

/** A panel that is redrawn in place, under the lines that stay. */
export function liveView(): LiveView {
  const redraw = createLogUpdate(process.stderr, { showCursor: true });
  const began = Date.now();
  let standing: Standing | undefined;
  const draw = (): void => {
    if (standing) redraw(`${statusText(status(standing.state, standing.step))}\n${showDuration(Date.now() - began)}`);
  };
  const timer = setInterval(draw, 1000);
  process.stderr.on("error", () => undefined);
  return {
    tell(progress: Progress): void {
      if (progress.type === "step") standing = progress;
      redraw.clear();
      progressLines(progress).forEach(say);
      draw();
    },
    close(): void {
      clearInterval(timer);
      redraw.clear();
    },
  };
}
