import * as z from "zod/mini";
import { count, names, optionalText } from "./fields.ts";

export const finding = z.object({
  /** Such as `tampered` or `regressed`. Later releases add kinds. */
  kind: z.string(),
  files: z.optional(names),
  criteria: z.optional(names),
  tests: z.optional(names),
  /** The commands that an agent was refused. */
  commands: z.optional(names),
  /** How many names the lists leave out, to fit a line. */
  more: z.optional(count),
  /** What a hook, a host or the runner said of it. */
  detail: optionalText,
  /** Where the files, or the whole output, are kept. */
  saved: optionalText,
});

/** Something that the guards saw of a sprint. It is never the agent's own word. */
export type Finding = z.infer<typeof finding>;
