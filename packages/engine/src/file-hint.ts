const MENDED_IN_FILES = ["no-mission", "ledger-damaged"];

/** `init` and `repair` work only on files, so they are no help with a mission in any other store. */
export function withoutFileHint<Found extends object>(found: Found): Found {
  const { hint: _hint, ...rest } = found as Found & { hint?: string; code?: string; cause?: string };
  return MENDED_IN_FILES.includes(rest.code ?? rest.cause ?? "") ? (rest as Found) : found;
}
