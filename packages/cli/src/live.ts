import type { NextStep, RunUpdate } from "@mission-ledger/engine/workspace";
import type { Home } from "@mission-ledger/project/home/home";
import { lookAtRun } from "@mission-ledger/runner/step/presence";
import { status } from "@mission-ledger/views/status";
import type { Screen } from "@mission-ledger/views/terminal/layout";
import { liveText } from "@mission-ledger/views/terminal/status-text";
import { createLogUpdate } from "log-update";
import type { Narrator, RunView } from "./narrator.ts";
import { say } from "./output.ts";
import { terminalScreen } from "./terminal.ts";

const REDRAW_MS = 1000;

/** Lines that are redrawn in place, under those that stay. */
export class Panel {
  readonly #stream: NodeJS.WriteStream;
  readonly #redraw: ReturnType<typeof createLogUpdate>;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream.on("error", () => undefined);
    // The cursor stays, since a process that is killed could not bring it back.
    this.#redraw = createLogUpdate(stream, { showCursor: true });
  }

  draw(text: (screen: Screen) => string): void {
    this.#redraw(text(terminalScreen(this.#stream)));
  }

  clear(): void {
    this.#redraw.clear();
  }
}

/** A run's story, with a panel of what it is doing. */
export function liveView(home: Home, narrator: Narrator): RunView {
  const panel = new Panel(process.stderr);
  const run = { state: "alive", ts: home.now() } as const;
  let step: NextStep["step"] | undefined;
  let doing: string | undefined;
  let isClosed = false;

  const draw = (): void => {
    const { state } = narrator.story;
    if (!step || !state || isClosed) return;
    const current = status(state, step, { ...lookAtRun(home, state.sprints), run });
    panel.draw((screen) => liveText(current, home.now(), screen, doing));
  };
  const timer = setInterval(draw, REDRAW_MS);
  // A warning of the signal is about to be written below the panel, which could then no longer be erased.
  const erase = (): void => {
    if (!isClosed) panel.clear();
    isClosed = true;
    clearInterval(timer);
  };
  process.prependOnceListener("SIGINT", erase).prependOnceListener("SIGTERM", erase);

  return {
    tell(update: RunUpdate): void {
      if (update.type === "step") ({ step } = update);
      if (update.type === "measuring") doing = `measuring ${update.criterion}`;
      else if (update.type !== "warning") doing = undefined;
      const lines = narrator.linesFor(update);
      if (lines.length > 0 && !isClosed) panel.clear();
      lines.forEach(say);
      draw();
    },
    close(): void {
      erase();
      narrator.story.flush().forEach(say);
    },
  };
}
