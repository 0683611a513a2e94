/** A deep copy of plain JSON. On a state it is several times quicker than `structuredClone` or an immer draft. */
export function copyJson<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyJson) as Value;
  // Spread first, so that a key named __proto__ stays a key.
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyJson(copy[key]);
  return copy;
}
