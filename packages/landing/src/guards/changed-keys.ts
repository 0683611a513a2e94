import type { Protection } from "@mission-ledger/core/schema/mission";
import type { IsInUse } from "./keys-in-use.ts";
import { type Setting, settingsIn } from "./settings-file.ts";

/** Before a key, it allows only a higher version of what is there. */
const RAISE = "raise:";
const PLAIN_VERSION = /^"(>=|[=^~]?)(\d+(?:\.\d+){0,2})"$/;
/** A release, or a commit before it, named by its time. Go checks that time, and that the commit is on a branch or tag. */
const GO_VERSION = /^"(v)(\d+\.\d+\.\d+)(?:-(?:0\.)?(\d{14})-[\da-f]{12})?(?:\+incompatible)?"$/;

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
  isInUse: IsInUse,
): string[] | undefined {
  // Some tools can't read past a BOM, so one may stay, but not come or go.
  const start = before.startsWith("\ufeff") && after.startsWith("\ufeff") ? 1 : 0;
  const versions = [before, after].map((text) => settingsIn(path, text.slice(start)));
  const [oldValues, values] = versions.map((all) => new Map(all?.map(({ keys, value }) => [keys.join("\0"), value])));
  const allows = (allowed: string, keys: string[]): boolean =>
    allowed.startsWith(RAISE)
      ? covers(allowed.slice(RAISE.length), keys) &&
        isRaised(oldValues?.get(keys.join("\0")), values?.get(keys.join("\0"))) &&
        (keys.length < 3 || keys.at(-1) === "version")
      : covers(allowed, keys);
  const isOpen = ({ keys }: Setting): boolean =>
    entries.every(({ allowKeys, allowEdits }) => allowEdits || allowKeys?.some((allowed) => allows(allowed, keys))) &&
    !isInUse(keys);
  const [was, is] = versions.map((settings) =>
    settings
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

/** The lowest version that it takes is higher, and it has lost no upper bound. */
function isRaised(before = "", after = ""): boolean {
  const read = (text: string): string[] => PLAIN_VERSION.exec(text) ?? GO_VERSION.exec(text) ?? [];
  const [[, oldSign, was, oldTime], [, sign, is, time]] = [read(before), read(after)];
  // Without its `v`, Go takes a version for the name of a branch or a commit.
  const mustKeepSign = sign === ">=" || sign === "v" || oldSign === "v";
  if (was === undefined || is === undefined || (mustKeepSign && oldSign !== sign)) return false;
  const whole = (version: string, at = "released"): string => [...`${version}.0.0`.split(".", 3), at].join(".");
  return whole(is, time).localeCompare(whole(was, oldTime), "en", { numeric: true }) > 0;
}

/** A key stands for all that is under it, and one that ends in `*` for all that start so. */
function covers(allowed: string, keys: string[]): boolean {
  if (allowed.endsWith("*")) return keys.join(".").startsWith(allowed.slice(0, -1));
  return keys.some((_, index) => keys.slice(0, index + 1).join(".") === allowed);
}
