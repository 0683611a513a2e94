import { plainJson } from "@mission-ledger/core/plain";
import { type Problem, problem, RefusalError } from "@mission-ledger/core/problem";
import { errorCode } from "@mission-ledger/system/files";
import { maskKnownSecrets } from "@mission-ledger/system/secrets";
import { pasteable, withoutFileHint } from "@mission-ledger/views/step-text";
import { UsageError } from "../call.ts";
import { print, say } from "../output.ts";
import { EXIT } from "../spec.ts";

/** A message may quote what was typed, which may be a database's URL. */
const URL_LOGIN = /:\/\/[^\s/:]*:.*@/g;
/** In a URL, in libpq's `key = value` form or in a variable. Any character may be part of it, so it runs to the end. */
const NAMED_PASSWORD = /(password[ \t]*=)(?!\[masked\]).*/gi;

/** Says why a command didn't finish, and gives the exit status. Only a bug shows its stack. */
export function reportFailure(error: unknown, helpCommand: string, argv: string[]): number {
  const [found, exit] = explain(error, helpCommand);
  const isOfDatabase = argv.some((arg) => /^--store(=|$)/.test(arg));
  const problems = found.map((one) => ({
    ...(isOfDatabase ? withoutFileHint(one) : one),
    message: maskKnownSecrets(withoutPasswords(one.message, argv)),
  }));
  if (argv.includes("--json")) print(plainJson({ problems }));
  else {
    const hints = new Set(problems.flatMap(({ hint }) => hint ?? []));
    const lines = problems.map(({ code, message }) => (exit === EXIT.refused ? `${message} [${code}]` : message));
    say([...lines, ...Array.from(hints, (hint) => `Run \`${pasteable(hint)}\`.`)].join("\n"));
  }
  return exit;
}

/** An argument that is quoted whole is masked by itself, which keeps the rest of the sentence. */
function withoutPasswords(message: string, argv: string[]): string {
  const masked = (text: string): string =>
    text.replace(URL_LOGIN, "://[masked]@").replace(NAMED_PASSWORD, "$1[masked]");
  return masked(argv.reduce((text, arg) => text.replaceAll(arg, () => masked(arg)), message));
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
