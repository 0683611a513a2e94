import { plain } from "@mission-ledger/core/plain";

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
export function badge(word: string): Markup {
  return html`<span class="badge" data-is="${word}">${word}</span>`;
}

export function section(id: string, title: string, body: Content): Markup {
  return html`<section aria-labelledby="${id}"><h2 id="${id}">${title}</h2>${body}</section>`;
}
