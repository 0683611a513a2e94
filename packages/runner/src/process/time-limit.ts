import { POLL_MS } from "@mission-ledger/ledger/pause";

/** A poll that comes this late means that the machine slept, or the process was suspended. */
const SLEEP_MS = 2000;
const SLEEP_SHARE_THAT_MATTERS = 0.1;

export interface TimeLimit {
  ms: number;
  /** `awake` leaves out the time that the machine slept. `wall` counts it, for a limit that others watch too. */
  clock: "awake" | "wall";
}

/** Calls `onReached` once: with `slept` if sleep took a real share of the time. Returns a function that cancels it. */
export function watchTimeLimit({ ms, clock }: TimeLimit, onReached: (why: "timeout" | "slept") => void): () => void {
  const began = Date.now();
  let lastPoll = began;
  let slept = 0;
  let timer: NodeJS.Timeout;
  const poll = (): void => {
    const now = Date.now();
    if (now - lastPoll > SLEEP_MS) slept += now - lastPoll;
    lastPoll = now;
    const left = ms - (now - began) + (clock === "awake" ? slept : 0);
    if (left > 0) timer = setTimeout(poll, Math.min(left, POLL_MS));
    else onReached(clock === "wall" && slept > ms * SLEEP_SHARE_THAT_MATTERS ? "slept" : "timeout");
  };
  timer = setTimeout(poll, 0);
  return () => clearTimeout(timer);
}
