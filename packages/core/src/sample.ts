// What a few readings of a noisy number can show. Every claim rests on a one-sided 99% bound from Student's t: for one
// sample, of its mean, and for two, Welch's bound of the difference between their means. Readings that don't vary have
// a margin of zero, so an exact number is compared as it is.

/** Some readings of one number, on one tree. */
export interface Sample {
  count: number;
  mean: number;
  /** The standard deviation. */
  spread: number;
}

/** Which way a number has moved, if the readings show that. */
export type Change = "gain" | "loss" | undefined;

// biome-ignore-start lint/suspicious/noApproximativeNumericConstant: 2.718 is no e here
/** The 99th percentile of t, from one degree of freedom up. The last serves for any more, and errs on the safe side. */
const T_99 = [
  31.821, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896, 2.821, 2.764, 2.718, 2.681, 2.65, 2.624, 2.602, 2.583, 2.567,
  2.552, 2.539, 2.528, 2.518, 2.508, 2.5, 2.492, 2.485, 2.479, 2.473, 2.467, 2.462, 2.457,
];
// biome-ignore-end lint/suspicious/noApproximativeNumericConstant: the table ends

export function allEqual(values: readonly number[]): boolean {
  return values.every((value) => value === values[0]);
}

export function sampleOf(values: readonly number[]): Sample {
  const count = values.length;
  // Summing would round: three readings of 0.1 must have a mean of 0.1.
  if (allEqual(values)) return { count, mean: values[0] ?? 0, spread: 0 };
  const mean = values.reduce((sum, value) => sum + value / count, 0);
  const spread = Math.hypot(...values.map((value) => value - mean)) / Math.sqrt(count - 1);
  // JSON has no Infinity.
  return { count, mean, spread: Math.min(spread, Number.MAX_VALUE) };
}

/** How far the true mean may be from the sample's, on either side. */
export function marginOf({ count, spread }: Sample): number {
  return (t99(count - 1) * spread) / Math.sqrt(count);
}

/** Lower is better. With a `caution` above 1, the difference must be that many margins. */
export function changeBetween(before: Sample, after: Sample, caution = 1): Change {
  const gain = before.mean - after.mean;
  if (Math.abs(gain) > caution * marginBetween(before, after)) return gain > 0 ? "gain" : "loss";
  return undefined;
}

function marginBetween(one: Sample, other: Sample): number {
  // Readings that happen to be equal, or a single one, are taken to be as noisy as the others.
  if (one.spread === 0 || other.spread === 0) {
    const { count, spread } = one.spread === 0 ? other : one;
    return t99(count - 1) * spread * Math.sqrt(1 / one.count + 1 / other.count);
  }
  const [ofOne, ofOther] = [one.spread / Math.sqrt(one.count), other.spread / Math.sqrt(other.count)];
  const error = Math.hypot(ofOne, ofOther);
  const freedom = 1 / ((ofOne / error) ** 4 / (one.count - 1) + (ofOther / error) ** 4 / (other.count - 1));
  return t99(Math.round(freedom)) * error;
}

function t99(freedom: number): number {
  return T_99[Math.min(Math.max(freedom, 1), T_99.length) - 1] ?? Number.POSITIVE_INFINITY;
}
