/** Timers stand still while a laptop sleeps, so the wall clock is looked at instead. */
const POLL_MS = 1000;

/** Rings once, at a time on the wall clock. It never keeps the host from exiting. */
export class Alarm {
  #timer: NodeJS.Timeout | undefined;

  get isSet(): boolean {
    return this.#timer !== undefined;
  }

  set(instant: number, ring: () => Promise<void>): void {
    this.clear();
    this.#timer = setInterval(() => {
      if (Date.now() < instant) return;
      this.clear();
      // It fails if the host has replaced the session. Left unhandled, that would end the host.
      ring().catch(() => undefined);
    }, POLL_MS).unref();
  }

  clear(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
