import * as z from "zod/mini";
import { type Problem, problem } from "./problem.ts";
import { type Command, type CommandType, commandFields } from "./schema/commands.ts";
import { faultText, parseOrExplain } from "./schema/explain.ts";

const schemas = new Map<string, z.ZodMiniType>();

/** Checks a command that came from outside. */
export function readCommand(input: unknown): Command | Problem[] {
  const type = typeof input === "object" && input !== null && "type" in input ? input.type : undefined;
  if (typeof type !== "string" || !Object.hasOwn(commandFields, type)) {
    return [problem("invalid-command", `A command's type is one of: ${Object.keys(commandFields).join(", ")}.`)];
  }
  const schema = schemas.get(type) ?? z.strictObject({ type: z.string(), ...commandFields[type as CommandType] });
  schemas.set(type, schema);
  const parsed = parseOrExplain(schema, input);
  if ("value" in parsed) return parsed.value as Command;
  return parsed.faults.map((fault) =>
    problem(fault.path[0] === "results" ? "invalid-results" : "invalid-command", faultText(fault)),
  );
}
