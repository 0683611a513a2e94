import { plain } from "@mission-ledger/core/plain";
import { shortened, shortId } from "@mission-ledger/core/words";
import { gapOf, type SprintRecord } from "../history/history.ts";
import { sprintName } from "../sprint-facts.ts";
import { showTime } from "../values.ts";

/** Markup that this package wrote. Anything else that is put in a page is text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | null | undefined | Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** Escapes every value, so that forgetting to is not possible. Line breaks in the template only lay out the source. */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part.replace(/\n\s*/g, "\n") + render(values[index])).join(""));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return plain(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? "");
}

/** A word on a colour. The word says it all, for whoever can't tell the colours apart. */
export function badge(word: string, tone: string = word): Markup {
  return html`<span class="badge" data-is="${tone}">${word}</span>`;
}

export function section(id: string, title: string, body: Content): Markup {
  return html`<section id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${body}</section>`;
}

/** An entry of a `dl`, if it has a value. */
export function fact(name: string, value: Content): Content {
  return value && html`<dt>${name}</dt><dd>${value}</dd>`;
}

/** Somebody's own words. */
export function quote(text: string | undefined): Content {
  return text && html`<q>${shortened(text, 2000)}</q>`;
}

/** One that a person can paste. The live page puts a button beside it. */
export function command(text: string): Markup {
  return html`<span class="pasted"><code class="command">${text}</code></span>`;
}

export function output(text: string | undefined): Content {
  return text && html`<pre>${text}</pre>`;
}

export function patchBlock(patch: string): Markup {
  const lines = patch.split("\n").map((line) => {
    if (/^(diff --git |@@ |commit |--- a\/|\+\+\+ b\/|--- \/dev\/null|\+\+\+ \/dev\/null)/.test(line))
      return html`<b>${line}</b>`;
    return line.startsWith("+") ? html`<ins>${line}</ins>` : line.startsWith("-") ? html`<del>${line}</del>` : line;
  });
  return html`<pre>${lines.flatMap((line) => [line, "\n"])}</pre>`;
}

export function time(instant: string): Markup {
  return html`<time class="faint">${showTime(instant)}</time>`;
}

/** Links to the sprints that a page shows. A target is inside its sprint's fold, which a browser then opens. */
export class SprintLinks {
  readonly #byShortId: Map<string, SprintRecord>;

  constructor(shown: Iterable<SprintRecord>) {
    this.#byShortId = new Map(Array.from(shown, (sprint) => [shortId(sprint.opened.id), sprint]));
  }

  name(sprint: SprintRecord): string {
    return `Sprint ${sprintName({ sprint: sprint.opened.id, gap: gapOf(sprint) })}`;
  }

  target(sprint: SprintRecord | undefined): string | undefined {
    return sprint && this.#byShortId.has(shortId(sprint.opened.id)) ? `#sprint-${sprint.opened.id}` : undefined;
  }

  /** Text, with a link wherever it mentions one of them. */
  within(text: string): Content {
    return text.split(/\b([0-9A-Z]{6})\b/).map((part) => {
      const target = this.target(this.#byShortId.get(part));
      return target ? html`<a href="${target}">${part}</a>` : part;
    });
  }
}
