import type { Part } from "./markdown.ts";

/** A node of a drawing. */
export interface Label {
  text: string;
  /** What it stands for in the plan, which may be nothing. */
  parts: Part[];
}

/** A drawing, however it was written. */
export interface Graph {
  labels: Label[];
  edges: [from: Label, to: Label][];
  /** Those that may have more to do with the others than the edges say. */
  unsure: Label[];
}

export type Naming = (text: string, startsRow?: boolean) => Part[];
