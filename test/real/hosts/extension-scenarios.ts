import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { until } from "../../support/project.ts";
import { startHost } from "./harness.ts";
import { continuations, GOAL, goalOf, SET } from "./session-scenarios.ts";

const DONE = { shell: "mission session judge --done yes --reason 'It parses'" };

/** What the extension adds in pi and OMP. `flags` start the host, which stays open in its RPC mode. */
export function extensionScenarios(installed, flags) {
  const converse = (repo, message) => {
    const child = startHost(join(repo.bin, "pi"), [...flags, "--mode", "rpc"], { cwd: repo.root, env: repo.env });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
    const send = (command) => child.stdin.write(`${JSON.stringify(command)}\n`);
    send({ type: "prompt", message });
    const says = async (text) => {
      await until(() => output.includes(text), text);
      return output.split("\n").find((line) => line.includes(text));
    };
    return { send, says };
  };
  const requests = (repo, count) => until(() => repo.model.requests.length >= count, `request ${count}`);

  it("sets the goal from /mission, starts work at once, and keeps the goal file beside the transcript", async () => {
    const repo = await installed(["Thinking.", DONE]);
    const { stderr } = await repo.host([...flags, "--session-dir", repo.out, "--print", `/mission ${GOAL}`]);
    expect(repo.model.requests, stderr).toHaveLength(3);
    expect(repo.model.requests[0].latest).toContain(GOAL);
    expect(continuations(repo)).toHaveLength(1);
    const { goal, session_id: id } = repo.json("session", "status");
    expect(goal).toMatchObject({ text: GOAL, state: "achieved" });
    expect(readdirSync(repo.out)).toContain(`${id}.goal.md`);
  });

  it("wakes an idle agent with one retro, and then leaves it idle", async () => {
    const repo = await installed();
    const replies = [{ shell: "true" }, "Resting.", { shell: "mission session verdict on-track" }];
    repo.model.play(async () => {
      // Just after a boundary, so that the turn ends before the next.
      if (replies.length === 3) await sleep(5000 - (Date.now() % 5000));
      return replies.shift();
    });
    repo.write(".mission/sessions.json", JSON.stringify({ retros: [{ name: "mini", intervalMs: 5000 }] }));
    converse(repo, "Go");
    await requests(repo, 4);
    expect(repo.model.requests[2].latest).toContain("session-goal-content:\nNOT SET");
    await sleep(8000);
    expect(repo.model.requests).toHaveLength(4);
  });

  it("gives a waiting agent its next turn later", async () => {
    const wait = { tool: { name: "mission_wait", input: { seconds: 6 } } };
    const repo = await installed([wait, "Waiting.", DONE]);
    converse(repo, `/mission ${GOAL}`);
    await requests(repo, 4);
    const [asked, , woken] = repo.model.requests;
    expect(woken.latest).toContain(GOAL);
    expect(woken.at - asked.at).toBeGreaterThanOrEqual(6000);
  });

  it("pauses the goal when the person interrupts, and goes on with /mission continue", async () => {
    const repo = await installed([{ shell: SET }, { hang: true }]);
    const { send, says } = converse(repo, "Go");
    await requests(repo, 2);
    send({ type: "abort" });
    await says("You interrupted the agent");
    expect([goalOf(repo).state, continuations(repo)]).toEqual(["paused", []]);
    repo.model.play([DONE]);
    send({ type: "prompt", message: "/mission continue" });
    await says("The goal goes on");
    expect(await says("achieved · no grade")).toContain("setStatus");
  });

  it("restates the goal after a compaction", async () => {
    const long = "Some words. ".repeat(9000);
    const repo = await installed([{ shell: `${SET} --max-turns 1` }]);
    const { send, says } = converse(repo, "Go");
    await says("turns are used up");
    // A host compacts only what is older than its last 20,000 tokens or so.
    for (const count of [3, 4]) {
      send({ type: "prompt", message: long, streamingBehavior: "followUp" });
      await requests(repo, count);
      await sleep(3000);
    }
    send({ type: "compact" });
    expect(JSON.parse(await says('"command":"compact"')).error).toBeUndefined();
    send({ type: "prompt", message: "And now?" });
    await until(() => repo.model.requests.at(-1).text.includes("And now?"));
    expect(repo.model.requests.at(-1).latest).toContain(`Goal:\n${GOAL}`);
  });

  return { converse, requests };
}
