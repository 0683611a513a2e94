import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { isFile } from "@mission-ledger/system/files";

const WORD = /[|;&()\n]|(?:"[^"]*"|'[^']*'|[^\s|;&()"'])+/g;
/** The next word that is no option is a program too. */
const RUNS_ANOTHER =
  /^(\.|source|exec|env|time|nice|timeout|then|do|else|if|!|(ba|z|da)?sh|node|tsx|bun|deno|run|uv|python[\d.]*|ruby|perl|php)$/;

/** The files that a shell command runs, by their paths: each command itself, or an interpreter's script. */
export function programsIn(command: string, cwd: string): string[] {
  const programs: string[] = [];
  let isProgram = true;
  for (const [word] of command.matchAll(WORD)) {
    if (/^[|;&()\n]$/.test(word)) isProgram = true;
    else if (isProgram && !/^(-|\w+=|\d+[smh]?$)/.test(word)) {
      const text = expanded(word);
      // As in `sh -c "…"`.
      const inner = /^(["'])(.*\s.*)\1$/s.exec(word)?.[2];
      programs.push(resolve(cwd, text), ...(inner === undefined ? [] : programsIn(inner, cwd)));
      isProgram = RUNS_ANOTHER.test(basename(text));
    }
  }
  return programs.filter(isFile);
}

function expanded(word: string): string {
  return word
    .replace(/^~(?=\/)/, homedir())
    .replace(/\$\{?(\w+)\}?/g, (_, name: string) => (name === "PWD" ? "." : (process.env[name] ?? "")))
    .replace(/["']/g, "");
}
