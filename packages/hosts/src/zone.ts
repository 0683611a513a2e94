import type { Zone } from "@mission-ledger/session/clock";

/** This machine's time zone, which `TZ` overrides. */
export const localZone: Zone = (instant) => Math.round(-new Date(instant).getTimezoneOffset() * 60_000);
