import { formatCents, parseCents } from "./money.js";

export interface Line {
  item: string;
  price: string;
  quantity?: number;
}

const DISCOUNTS = { STAFF: 0.2, WELCOME: 0.1 };

export function totalCents(lines, code?) {
  const sum = lines.reduce((cents, line) => cents + parseCents(line.price) * (line.quantity ?? 1), 0);
  return Math.round(sum * (1 - (DISCOUNTS[code] ?? 0)));
}

export function priceOf(lines: Line[], item: string): string {
  return formatCents(parseCents(lines.find((line) => line.item === item).price));
}
