import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Watch } from "@mission-ledger/engine/workspace";
import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { warn } from "./output.ts";
import type { Answer } from "./spec.ts";

const LONGEST_STOP_MS = 9000;

/** A command may watch more than once, as `start` does. */
let isStopping = false;

/** Turns Ctrl-C and SIGTERM into an abort, so that children are ended and the sprint is closed before the process exits. */
export function watchSignals(
  tell: Watch["tell"] = (update) => update.type === "warning" && warn(maskKnownSecrets(update.text)),
): Watch {
  // An agent that ends every process named `node` must not end its runner.
  process.title = ["run", "start"].some((word) => process.argv.includes(word)) ? "mission run" : "mission";
  const controller = new AbortController();
  const interrupt = (name: NodeJS.Signals): void => {
    if (!isStopping) warn(`Stopping on ${name}.`);
    isStopping = true;
    controller.abort(name);
    // Such as behind a lock that a suspended process holds. The next run clears up, as after a kill.
    setTimeout(() => process.exit(128 + constants.signals[name]), LONGEST_STOP_MS).unref();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  // Node undoes nohup's ignoring of SIGHUP, so with no terminal to lose it is ignored here.
  process.on("SIGHUP", isatty(1) ? interrupt : () => undefined);
  return { signal: controller.signal, tell };
}

/** The same, as the options of a `Folder`'s methods. */
export function watching(): { signal: AbortSignal; onUpdate: Watch["tell"] } {
  const { signal, tell } = watchSignals();
  return { signal, onUpdate: tell };
}

/** Work that a signal cuts short has no answer, only an exit status. */
export async function unlessInterrupted(watch: Pick<Watch, "signal">, work: () => Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (error) {
    if (!watch.signal.aborted) throw error;
    return { exit: interruptedExit(watch) };
  }
}

/** The shell's convention, 128 plus the signal's number, if there was one. */
export function interruptedExit({ signal }: Pick<Watch, "signal">): number | undefined {
  return signal.aborted ? 128 + constants.signals[signal.reason as NodeJS.Signals] : undefined;
}
