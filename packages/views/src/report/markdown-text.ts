import { oneLine, plain } from "@mission-ledger/core/plain";
import { cut, shortened } from "@mission-ledger/core/words";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
/** An underscore inside a word is already literal. */
const MARKUP = /[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+#]|#$|(?<=^\d+)[.)](?!\S)/gu;
/** GitHub makes links and notifications of these after it has read escapes, so only an unseen break stops it. */
const LINKED = /[@#](?=\S)|:(?=\/\/)|\bwww(?=\.)/gi;

/** Anybody's words, as one line that Markdown will only show. */
export function text(words: string, length = 500): string {
  return shortened(oneLine(words), length)
    .replace(MARKUP, "\\$&")
    .replace(LINKED, "$&\u200b")
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
}

/** A span that no backtick in it can close. Not for a table's cell, which a bar would end. */
export function code(command: string): string {
  const line = shortened(oneLine(command), 300);
  const [fence, space] = [fenceFor(line, 1), line.includes("`") ? " " : ""];
  return `${fence}${space}${line}${space}${fence}`;
}

function fenceFor(body: string, least: number): string {
  return "`".repeat(Math.max(least, ...Array.from(body.matchAll(/`+/g), ([run]) => run.length + 1)));
}

/** Each row is its cells, already joined by bars. With no rows there is no table. */
export function table(headings: string[], rows: string[]): string {
  const lines = [headings.join(" | "), headings.map(() => "---").join(" | "), ...rows];
  return rows.length === 0 ? "" : lines.map((line) => `| ${line} |`).join("\n");
}

/** A block that no line of its text can close. */
export function fenced(words: string, length: number): string {
  const whole = plain(words);
  const body = whole.length <= length ? whole : `${cut(whole, length / 2)}\n…\n${whole.slice(-length / 2)}`;
  const fence = fenceFor(body, 3);
  return `${fence}\n${body}\n${fence}`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function folded(summary: string, body: string): string {
  return body && `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
