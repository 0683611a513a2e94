export type { Handouts, Observed } from "./observed.ts";
export type { Step } from "./step.ts";
export { tick } from "./tick.ts";
