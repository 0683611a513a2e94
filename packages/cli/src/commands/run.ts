import { isatty } from "node:tty";
import { statusAfter } from "@mission-ledger/engine/read-status";
import { statusText } from "@mission-ledger/views/terminal/status-text";
import type { Call } from "../call.ts";
import { Narrator, plainView } from "../narrator.ts";
import { folderOf } from "../open.ts";
import { stdoutScreen } from "../screen.ts";
import { interruptedExit, watchSignals } from "../signals.ts";
import { type Answer, EXIT } from "../spec.ts";
import { untilOf } from "../until.ts";

export async function run(call: Call, until = untilOf(call)): Promise<Answer> {
  const options = { until, notify: call.text("notify") };
  const folder = folderOf(call);
  const isLive = isatty(1) && isatty(2) && process.env.TERM !== "dumb";
  const read = await folder.source.ledger.read();
  const narrator = new Narrator("code" in read ? undefined : read.value, call.flag("verbose"));
  const view = isLive ? (await import("../live.ts")).liveView(folder.home, narrator) : plainView(narrator);
  const watch = watchSignals(view.tell);
  const { state, step } = await folder.runWatched(watch, options).finally(view.close);
  const current = await statusAfter(folder.source, { state, step });
  return {
    json: current,
    text: statusText(current, await stdoutScreen()),
    exit: step.action === "DONE" ? EXIT.ok : (interruptedExit(watch) ?? EXIT.refused),
  };
}
