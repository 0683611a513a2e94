import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { errorCode } from "@mission-ledger/ledger/file/disk";
import { plainJson } from "@mission-ledger/report/plain";
import { print, say } from "./output.ts";
import { EXIT, UsageError } from "./spec.ts";

/** A message may quote what was typed, which may be a database's URL. */
const URL_LOGIN = /:\/\/[^\s/:]*:.*@/g;
const URL_PASSWORD = /(?<=[?&]password=)[^&"]*/gi;

/** Says why a command didn't finish, and gives the exit status. Only a bug shows its stack. */
export function reportFailure(error: unknown, helpCommand: string, json: boolean): number {
  const [found, exit] = explain(error, helpCommand);
  const problems = found.map((one) => ({ ...one, message: withoutPasswords(one.message) }));
  if (json) print(plainJson({ problems }));
  else {
    const hints = new Set(problems.flatMap(({ hint }) => hint ?? []));
    const lines = problems.map(({ code, message }) => (exit === EXIT.refused ? `${message} [${code}]` : message));
    say([...lines, ...Array.from(hints, (hint) => `Run \`${hint}\`.`)].join("\n"));
  }
  return exit;
}

function withoutPasswords(message: string): string {
  return message.replace(URL_LOGIN, "://[masked]@").replace(URL_PASSWORD, "[masked]");
}

function explain(error: unknown, helpCommand: string): [Problem[], number] {
  if (error instanceof RefusalError) return [error.problems, EXIT.refused];
  if (error instanceof UsageError) return [[problem("usage", error.message, helpCommand)], EXIT.usage];
  if (error instanceof Error && /^E(?!RR_)/.test(errorCode(error) ?? ""))
    return [[problem("io-error", error.message)], EXIT.failure];
  return [
    [problem("bug", `This is a bug in mission-ledger: ${error instanceof Error ? error.stack : error}`)],
    EXIT.failure,
  ];
}
