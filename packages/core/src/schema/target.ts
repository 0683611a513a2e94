type Comparison = "<" | "<=" | "==" | ">=" | ">";

export interface Target {
  readonly comparison: Comparison;
  readonly bound: number;
}

const COMPARISONS: Record<string, Comparison> = {
  "<": "<",
  "<=": "<=",
  "≤": "<=",
  "=": "==",
  "==": "==",
  ">=": ">=",
  "≥": ">=",
  ">": ">",
};
/** These have no finish line, so their bound is one that no value meets. */
const OPEN_ENDED = new Map<string, Target>([
  ["minimize", { comparison: "<", bound: Number.NEGATIVE_INFINITY }],
  ["maximize", { comparison: ">", bound: Number.POSITIVE_INFINITY }],
]);
const TARGET = /^\s*([<>=]=?|[≤≥])\s*(\S+)\s*$/;
const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** A replay asks for each target again at every report. */
const lastRead = new Map<string, Target | undefined>();
const MOST_REMEMBERED = 1000;

/** A plain decimal. `1,000` is refused: it is a thousand to some and one to others. */
export function readNumber(text: string): number | undefined {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function readTarget(text: string | undefined): Target | undefined {
  if (text === undefined) return undefined;
  if (lastRead.size > MOST_REMEMBERED) lastRead.clear();
  if (!lastRead.has(text)) lastRead.set(text, parsedTarget(text));
  return lastRead.get(text);
}

function parsedTarget(text: string): Target | undefined {
  const [, sign, number = ""] = TARGET.exec(text) ?? [];
  if (sign === undefined) return OPEN_ENDED.get(text.trim().toLowerCase().replace(/ise$/, "ize"));
  const comparison = COMPARISONS[sign];
  const bound = readNumber(number);
  return comparison === undefined || bound === undefined ? undefined : { comparison, bound };
}

export function isOpenEnded(target: Target | undefined): boolean {
  return target !== undefined && !Number.isFinite(target.bound);
}

export function writeTarget(target: Target): string {
  if (isOpenEnded(target)) return target.bound < 0 ? "minimize" : "maximize";
  return `${target.comparison} ${target.bound}`;
}

export function meetsTarget(value: number, { comparison, bound }: Target): boolean {
  switch (comparison) {
    case "<":
      return value < bound;
    case "<=":
      return value <= bound;
    case "==":
      return value === bound;
    case ">=":
      return value >= bound;
    case ">":
      return value > bound;
  }
}

/** How far a value is on the wrong side of its bound, so that lower is better. With no bound, it counts from zero. */
export function distance(value: number, target: Target): number {
  const over = isOpenEnded(target) ? value : value - target.bound;
  const signed = target.comparison === "==" ? Math.abs(over) : target.comparison.startsWith("<") ? over : 0 - over;
  return Math.max(-Number.MAX_VALUE, Math.min(signed, Number.MAX_VALUE));
}

/** How far a value is from its target. */
export function shortfall(value: number, target: Target): number {
  return meetsTarget(value, target) ? 0 : distance(value, target);
}
