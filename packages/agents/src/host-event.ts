import * as z from "zod/mini";

/** Hosts change often. A field that is missing or has changed its type must not lose the rest of its event. */
export function maybe<Schema extends z.ZodMiniType>(schema: Schema): z.ZodMiniCatch<z.ZodMiniOptional<Schema>> {
  return z.catch(z.optional(schema), undefined);
}

export const text = maybe(z.string());
export const amount = maybe(z.number().check(z.minimum(0), z.maximum(Number.MAX_SAFE_INTEGER)));
const blocks = z.array(z.object({ type: text, text }));
/** The words of a message, without its thinking and tool calls. */
export const spoken = maybe(
  z.pipe(
    blocks,
    z.transform((all) => all.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n")),
  ),
);

/** Undefined for a line that is not one of these events. */
export function readEvent<Schema extends z.ZodMiniType>(schema: Schema, line: string): z.infer<Schema> | undefined {
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** Undefined if there is nothing to add, since no count is not a count of zero. */
export function total(amounts: (number | undefined)[]): number | undefined {
  const known = amounts.filter((one) => one !== undefined);
  return known.length > 0 ? known.reduce((sum, one) => sum + one) : undefined;
}
