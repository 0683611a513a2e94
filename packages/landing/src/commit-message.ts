import { oneLine, plain } from "@mission-ledger/core/plain";
import { cut, shortId } from "@mission-ledger/core/words";
import { maskSecrets } from "@mission-ledger/system/secrets";

const LINE_LENGTH = 72;
/** Tried in turn at the start of a run, when the mission has no `commitMessage`. */
export const PLAIN_SUBJECTS = ["chore: {summary}", "fix: {summary}", "Work on {gap}"];

/** What a message is made from. */
export interface About {
  gap: string;
  sprint: string;
  note?: string | undefined;
}

export function plainMessage(template: string, { gap, sprint }: About): string {
  return `${subjectOf(template, { gap, sprint }, `work on ${gap}`)}\n`;
}

/** The subject by the template, and the note as the body. Undefined if there is no note. */
export function noteMessage(template: string, about: About): string | undefined {
  const note = plain(maskSecrets(about.note ?? "")).trim();
  const summary = oneLine(note.split("\n", 1)[0] ?? "").replace(/^#+\s*/, "");
  if (summary === "") return undefined;
  const room = LINE_LENGTH - subjectOf(template, about, "").length;
  const subject = subjectOf(template, about, cut(summary, Math.max(room, LINE_LENGTH / 2)));
  const rest = note.startsWith(`${subject}\n`) || note === subject ? note.slice(subject.length).trim() : note;
  const body = rest === "" ? [] : [rest.split("\n").flatMap(wrapped).join("\n")];
  return `${[subject, ...body, `Mission-Sprint: ${about.sprint}`].join("\n\n")}\n`;
}

function subjectOf(template: string, { gap, sprint }: About, summary: string): string {
  const values: Record<string, string> = { summary, gap, sprint: shortId(sprint) };
  return template.replace(/\{(summary|gap|sprint)\}/g, (_, name: string) => values[name] ?? "").trim();
}

/** At spaces where there are any, since commitlint refuses a long line whatever is on it. */
export function wrapped(line: string): string[] {
  const parts = line.trimEnd().match(new RegExp(`.{1,${LINE_LENGTH}}(?: +|$)|.{${LINE_LENGTH}}`, "gu"));
  return parts?.map((part) => part.trimEnd()) ?? [""];
}
