type Comparison = "<" | "<=" | "==" | ">=" | ">";

export interface Target {
  comparison: Comparison;
  bound: number;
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
const TARGET = /^\s*([<>=]=?|[≤≥])\s*(\S+)\s*$/;
const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** A plain decimal. `1,000` is refused: it is a thousand to some and one to others. */
export function readNumber(text: string): number | undefined {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function readTarget(text: string | undefined): Target | undefined {
  const [, sign = "", number = ""] = TARGET.exec(text ?? "") ?? [];
  const comparison = COMPARISONS[sign];
  const bound = readNumber(number);
  return comparison === undefined || bound === undefined ? undefined : { comparison, bound };
}

export function writeTarget({ comparison, bound }: Target): string {
  return `${comparison} ${bound}`;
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

/** How far a value is from its target. */
export function shortfall(value: number, target: Target): number {
  return meetsTarget(value, target) ? 0 : Math.min(Math.abs(value - target.bound), Number.MAX_VALUE);
}
