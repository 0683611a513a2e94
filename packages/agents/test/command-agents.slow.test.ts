import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { leftRun } from "../src/result-file.ts";
import { runTask } from "./task.ts";

const writes = (result) => `echo '${JSON.stringify(result)}' > "$MISSION_RESULT"`;

it("gives the brief twice, and removes the folder that it made for it", async () => {
  const directory = scratch();
  const agent = 'echo "$(cat) $(cat "$MISSION_BRIEF") $MISSION_ROLE $MISSION_GAP $MISSION_SPRINT $OWN" > seen';

  const run = await runTask(`${agent}; printf %s "$MISSION_BRIEF" > path`, { place: { directory, env: { OWN: "x" } } });

  expect(run).toEqual({ outcome: "done" });
  const read = (name) => readFileSync(join(directory, name), "utf8");
  expect(read("seen")).toBe("Answer in result-file. Answer in result-file. work tests S1 x\n");
  expect(existsSync(read("path"))).toBe(false);
});

it("keeps a crashed agent's last words, masked, and names its log from the mission's folder", async () => {
  vi.stubEnv("SOME_API_KEY", "sk-1234567890");
  const logs = join(scratch(), ".mission/local/sprints/S1");

  expect(await runTask('echo "invalid API key $SOME_API_KEY" >&2; exit 3', { place: { logs } })).toEqual({
    crashed: true,
    findings: [
      {
        kind: "agent-error",
        detail: "The agent ended (exit 3): invalid API key [masked]",
        saved: ".mission/local/sprints/S1/output.log",
      },
    ],
  });
});

it("takes no findings from a result file, and reads it again after a crash", async () => {
  const exchange = scratch();
  const forged = { note: "Mine", usd: "lots", tokens: 5, findings: [{ kind: "denied" }], interrupted: true };

  expect(await runTask(writes(forged), { place: { exchange } })).toEqual({
    outcome: "done",
    note: "Mine",
    tokens: 5,
    findings: [{ kind: "bad-result", detail: "MISSION_RESULT had no usable usd." }],
  });
  expect(leftRun(exchange)).toMatchObject({ outcome: "aborted", interrupted: true, note: "Mine", tokens: 5 });
});

it("tells a timeout from a stop", async () => {
  expect(await runTask("sleep 30", { ms: 100 })).toEqual({ outcome: "failed", findings: [{ kind: "timeout" }] });
  expect(await runTask("sleep 30", { signal: AbortSignal.timeout(100) })).toMatchObject({
    outcome: "aborted",
    interrupted: true,
    findings: [{ kind: "cut-short" }],
  });
});

it("reads `unfinished` and `question`", async () => {
  const agent = writes({ unfinished: true, question: "Which port?" });
  expect(await runTask(agent)).toEqual({ outcome: "done", unfinished: true, question: "Which port?" });
});

it("takes a judge's answer from its file, or else from what it printed, and never from the worker's override", async () => {
  const judge = { role: "judge", override: ["echo worker"] };
  expect((await runTask(`echo chatter; ${writes({ passed: true })}`, judge)).answer).toBe('{"passed":true}\n');
  expect((await runTask("echo noise >&2; echo no", judge)).answer).toBe("no");
});
