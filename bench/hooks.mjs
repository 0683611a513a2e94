// The hooks and the status line, each as a whole process, against a Node that does nothing.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bareNode, interleave } from "./support/measure.mjs";
import { repository } from "./support/project.mjs";
import { number, ratioRow } from "./support/table.mjs";

const TARGET = 1.5;
const CALLS = 50_000;
// Pinned, so that no boundary falls inside the run. All the calls are in the open segment, which no retro has taken.
const NOW = "2027-01-04T09:17:00Z";
const NEXT_BOUNDARY = "2027-01-04T09:20:00Z";

export default async function hooks() {
  const { root, mission } = repository({});
  const hook = (session, now = NOW, name = "PostToolUse") => {
    const event = {
      hook_event_name: name,
      source: "startup",
      session_id: session,
      cwd: root,
      transcript_path: join(root, "transcript.jsonl"),
      tool_name: "Bash",
      tool_input: { command: "npm test", description: "Run the tests" },
      tool_response: { stdout: "ok\n".repeat(2000) },
    };
    return mission(["hook", "claude", "--now", now], { input: JSON.stringify(event), env: { TZ: "UTC" } });
  };
  // A hook exits 0 even when it fails, and says so on stdout.
  const silent = (session, name) => () => {
    const said = hook(session, NOW, name);
    if (said !== "") throw new Error(`The hook said: ${said}`);
  };
  const sendsBack = () => {
    if (!hook("stops", NOW, "Stop").includes("not achieved yet")) throw new Error("The agent was let stop.");
  };
  const statusLine = () => {
    const input = JSON.stringify({ session_id: "short", cwd: root, transcript_path: join(root, "transcript.jsonl") });
    const line = mission(["session", "statusline", "--keep-own"], { input, env: { CLAUDE_CONFIG_DIR: root } });
    if (!line.includes("semicolons")) throw new Error(`The status line said: ${line}`);
  };
  for (const session of ["short", "long", "stops"]) {
    mission(["session", "set", "--session", session, "--text", "Make the importer accept semicolons", "--now", NOW]);
    silent(session)();
    // The first prompt tells of the goal.
    hook(session, NOW, "UserPromptSubmit");
  }
  // Copies of the line that the hook wrote, since running it this often would take most of an hour.
  const calls = join(root, ".mission/local/sessions/long.calls");
  appendFileSync(calls, readFileSync(calls, "utf8").repeat(CALLS - 1));

  const { floor, ...times } = await interleave(
    {
      floor: bareNode,
      "`PostToolUse`, with no goal": silent("none"),
      "`PostToolUse`, with a goal": silent("short"),
      [`\`PostToolUse\`, with a goal, after ${number(CALLS)} calls`]: silent("long"),
      "`SessionStart`, with no goal": silent("none", "SessionStart"),
      "`UserPromptSubmit`, with a goal": silent("short", "UserPromptSubmit"),
      "`Stop`, with no goal": silent("none", "Stop"),
      "`Stop`, sending the agent back": {
        before: () => mission(["session", "resume", "--session", "stops"]),
        run: sendsBack,
      },
      "The status line": statusLine,
    },
    { rounds: 31 },
  );
  const counted = Number(/(\d+) calls/.exec(hook("long", NEXT_BOUNDARY))?.[1]);
  if (!(counted > CALLS)) throw new Error(`The retro counted ${counted} calls.`);
  // Sending the agent back asks git, once a turn.
  const rows = Object.entries(times).map(([what, ms]) =>
    ratioRow(what, ms, floor, what.includes("sending") ? undefined : TARGET),
  );
  return [{ title: "Hooks", floor: "`node -e 0`", rows }];
}
