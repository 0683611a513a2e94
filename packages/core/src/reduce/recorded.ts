import type { Unchained } from "../event.ts";
import type { Recorded } from "../state.ts";

/** Not `{ ...data, id, ts }`: for that V8 makes a new hidden class each time, and a replay's memory fills with them. */
export function recorded<Data extends object>({ id, ts, data }: Unchained<string, Data>): Recorded<Data> {
  const record = { id, ts, ...data };
  // An unknown field of the data must not pass for either.
  record.id = id;
  record.ts = ts;
  return record;
}
