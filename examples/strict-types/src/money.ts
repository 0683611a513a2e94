export function parseCents(price) {
  const match = /^(\d+)(?:\.(\d\d))?$/.exec(price.trim());
  return Number(match[1]) * 100 + Number(match[2] ?? 0);
}

export function formatCents(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}
