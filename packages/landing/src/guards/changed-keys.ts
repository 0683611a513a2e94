import type { Protection } from "@mission-ledger/core/schema/mission";
import { type Setting, settingsIn } from "./settings-file.ts";

/** Where entries overlap, the strictest decides. */
export function hasOpenKeys(entries: Protection[]): boolean {
  return entries.some(({ allowKeys }) => allowKeys) && entries.every((one) => one.allowKeys || one.allowEdits);
}

/**
 * The keys that differ between two versions of a file, other than those that its entries allow. Undefined if either
 * can't be read. Comments and layout don't count. The order within a table does, as it does in a package's `exports`.
 */
export function protectedKeysChanged(
  entries: Protection[],
  { path, before, after }: Record<"path" | "before" | "after", string>,
): string[] | undefined {
  const isOpen = ({ keys }: Setting): boolean =>
    entries.every(({ allowKeys, allowEdits }) => allowEdits || allowKeys?.some((allowed) => covers(allowed, keys)));
  // Some tools can't read past a BOM, so one may stay, but not come or go.
  const start = before.startsWith("\ufeff") && after.startsWith("\ufeff") ? 1 : 0;
  const [was, is] = [before, after].map((text) =>
    settingsIn(path, text.slice(start))
      ?.filter((setting) => !isOpen(setting))
      .sort(({ keys: [one = ""] }, { keys: [other = ""] }) => Number(one > other) - Number(one < other))
      .map((setting) => ({ name: setting.keys.join("."), id: JSON.stringify(setting) })),
  );
  if (!was || !is) return undefined;
  const [old, now] = [new Set(was.map(({ id }) => id)), new Set(is.map(({ id }) => id))];
  const changed = [...is.filter(({ id }) => !old.has(id)), ...was.filter(({ id }) => !now.has(id))];
  const moved = is.filter(({ id }, index) => id !== was[index]?.id);
  return [...new Set((changed.length > 0 ? changed : moved).map(({ name }) => name))];
}

/** A key stands for all that is under it, and one that ends in `*` for all that start so. */
function covers(allowed: string, keys: string[]): boolean {
  if (allowed.endsWith("*")) return keys.join(".").startsWith(allowed.slice(0, -1));
  return keys.some((_, index) => keys.slice(0, index + 1).join(".") === allowed);
}
