import type { Context, HostApi } from "./host-api.ts";
import type { Link } from "./link.ts";

const LONGEST_WAIT_SECONDS = 86_400;

/** Lets an agent that is waiting on a job have its next turn later, instead of at once. */
export function registerWait(api: HostApi, link: Link): void {
  const wait = (seconds: number, context: Context): string => {
    if (!context.hasUI) return "This run ends with your turn, so nothing could wake you. Wait inside a shell command.";
    if (!(seconds >= 1 && seconds <= LONGEST_WAIT_SECONDS)) return `seconds must be from 1 to ${LONGEST_WAIT_SECONDS}.`;
    link.nextTurn.set(Date.now() + seconds * 1000, () => link.inform(context, "Wake", {}, { wakes: true }));
    return `End your turn now. If the goal is still active in ${seconds} seconds, you are woken.`;
  };
  api.registerTool({
    name: "mission_wait",
    label: "Wait",
    description: "While a standing goal is active and you are waiting on a job, ask for your next turn later.",
    parameters: { type: "object", properties: { seconds: { type: "number" } }, required: ["seconds"] },
    execute: async (_id, { seconds }, _signal, _onUpdate, context) => ({
      content: [{ type: "text", text: wait(seconds, context) }],
      details: {},
    }),
  });
}
