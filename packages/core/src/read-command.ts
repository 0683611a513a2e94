import * as z from "zod/mini";
import { type Problem, problem } from "./problem.ts";
import { type Command, type CommandType, commandFields } from "./schema/commands.ts";
import { faultText, parseOrExplain } from "./schema/explain.ts";

/** Compiling a schema takes longer than checking this many commands without it. */
const USES_BEFORE_COMPILING = 50;

const schemas = new Map<CommandType, { schema: z.ZodMiniType; uses: number }>();

/** Checks a command that came from outside. */
export function readCommand(input: unknown): Command | Problem[] {
  const type = typeof input === "object" && input !== null && "type" in input ? input.type : undefined;
  if (typeof type !== "string" || !Object.hasOwn(commandFields, type)) {
    return [problem("invalid-command", `A command's type is one of: ${Object.keys(commandFields).join(", ")}.`)];
  }
  const parsed = parseOrExplain(schemaOf(type as CommandType), input);
  if ("value" in parsed) return parsed.value as Command;
  return parsed.faults.map((fault) =>
    problem(fault.path[0] === "results" ? "invalid-results" : "invalid-command", faultText(fault)),
  );
}

function schemaOf(type: CommandType): z.ZodMiniType {
  const known = schemas.get(type) ?? { schema: z.strictObject({ type: z.string(), ...commandFields[type] }), uses: 0 };
  schemas.set(type, known);
  if (++known.uses === USES_BEFORE_COMPILING) known.schema = z.compile(known.schema);
  return known.schema;
}
