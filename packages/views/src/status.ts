export { type Status, status } from "./standing.ts";
export { statusText } from "./terminal/status-text.ts";
