/** How much of a list one part of a report may show. */
export interface Limit {
  /** The plural, and which of them are kept. */
  what: string;
  kept: string;
  most: number;
  bytes: number;
}

/** Which criteria are kept, where they are sorted by `byUrgency`. */
export const URGENT = "those that need a person first";

/** Keeps each part of a report within its share of the size, and remembers what that left out. */
export class SizeBudget {
  readonly summarised: string[] = [];

  /** Renders items, the most wanted first, until the limit is reached. `total` counts those already left out. */
  fit<Item, Rendered extends string | { source: string }>(
    items: readonly Item[],
    { what, kept, most, bytes }: Limit,
    render: (item: Item, index: number) => Rendered,
    total: number = items.length,
  ): Rendered[] {
    const encoder = new TextEncoder();
    const shown: Rendered[] = [];
    let used = 0;
    for (const [index, item] of items.slice(0, most).entries()) {
      const rendered = render(item, index);
      used += encoder.encode(typeof rendered === "string" ? rendered : rendered.source).length;
      if (used > bytes) break;
      shown.push(rendered);
    }
    if (shown.length < total) this.note(`Shows ${shown.length} of ${total} ${what}: ${kept}.`);
    return shown;
  }

  note(text: string): void {
    if (!this.summarised.includes(text)) this.summarised.push(text);
  }
}
