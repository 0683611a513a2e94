import { maskSecrets } from "@mission-ledger/system/secrets";

/** These hold ids, times and paths of our own, which must stay as they are. */
const NOT_TEXT = new Set(
  "id session_id movedTo movedFrom contract head tree transcript archive from to deadline startedAt created_at".split(
    " ",
  ),
);

/** The same JSON, with the secrets in its text masked. All that a session records or answers passes through here. */
export function masked<Value>(value: Value): Value {
  if (typeof value === "string") return maskSecrets(value) as Value;
  if (Array.isArray(value)) return value.map(masked) as Value;
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(([name, field]) => [name, NOT_TEXT.has(name) ? field : masked(field)]);
  return Object.fromEntries(fields);
}
