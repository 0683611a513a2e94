import * as z from "zod/mini";
import { isDuration, readInstant } from "./typed-time.ts";

export const id = z.string().check(z.regex(/^[0-7][0-9A-HJKMNP-TV-Z]{25}$/, "is not a ULID"));
export const names = z.array(z.string());
export const optionalText = z.optional(z.string());
export const filledText = z.string().check(z.regex(/\S/, "must not be empty"));
export const count = z.int().check(z.gte(0));
export const positiveCount = z.int().check(z.gte(1));
export const amount = z.number().check(z.gte(0));

const DURATION_HELP = "must be a length of time with its unit, such as 90s, 30m or 2h";
export const duration = z.string(DURATION_HELP).check(z.refine(isDuration, DURATION_HELP));

const INSTANT_HELP = "must be a date and time with its zone, such as 2027-01-31T08:00:00Z or 2027-01-31 08:00 +01:00";
/** As people type it. `readInstant` gives the form that is stored. */
export const typedInstant = z
  .string(INSTANT_HELP)
  .check(z.refine((text: string): boolean => readInstant(text) !== undefined, INSTANT_HELP));

/** As it is stored. */
export const instant = z.iso.datetime({ offset: true });

export const usage = z.object({ usd: z.optional(amount), tokens: z.optional(count) });

/** What a sprint cost. */
export type Usage = {
  usd?: number | undefined;
  tokens?: number | undefined;
};
