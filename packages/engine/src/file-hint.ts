/** `init` and `repair` work only on files, so they are no help with a mission in any other store. */
export function withoutFileHint<Found extends object>(found: Found): Found {
  const { hint, ...rest } = found as Found & { hint?: string };
  return hint === "mission init" || hint === "mission repair" ? (rest as Found) : found;
}
