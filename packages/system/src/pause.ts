/** The longest that a wait goes without a look at the wall clock and the ledger. Timers stand still while a laptop sleeps. */
export const POLL_MS = 250;

/** Sleeps toward `until`, for one poll at most. An abort ends it early, and is no error. */
export function pauseToward(until: string | undefined, now: string, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const left = until === undefined ? POLL_MS : Date.parse(until) - Date.parse(now);
    const timer = setTimeout(wake, Math.max(1, Math.min(POLL_MS, left)));
    signal?.addEventListener("abort", wake);
  });
}

/** Inside `work`, the signal that it is given follows `signal` after a delay. */
export function withGrace<Value>(
  signal: AbortSignal,
  ms: number,
  work: (late: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const late = new AbortController();
  const countDown = (): unknown => setTimeout(() => late.abort(), ms).unref();
  if (signal.aborted) countDown();
  signal.addEventListener("abort", countDown);
  return work(late.signal).finally(() => signal.removeEventListener("abort", countDown));
}

/** As `Promise.all`, but after a failure it waits for the rest, so that no process is left running unwatched. */
export async function together<const Work extends readonly unknown[]>(
  work: Work,
): Promise<{ -readonly [Index in keyof Work]: Awaited<Work[Index]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
