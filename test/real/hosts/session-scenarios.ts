import { expect, it } from "vitest";

export const GOAL = "Make the importer accept semicolons, and keep the pelican header";
export const SET = `mission session set --text '${GOAL}'`;
export const CONTINUED = "Your standing goal is not achieved yet";

export function goalOf(repo) {
  return repo.json("session", "status").goal;
}

export function continuations({ model: { requests } }) {
  // What follows a tool call is only the rest of a one-line continuation.
  return requests.filter(({ latest }, index) => latest.includes(CONTINUED) && !requests[index - 1]?.reply.shell);
}

/**
 * What every host must do, judged by the requests that the model receives. `start(script)` gives a project with the
 * host on its PATH. `prompt` and `resume` are the host's arguments for a new conversation and for the last one.
 */
export function sessionScenarios(name, { start, prompt, resume }) {
  const installed = async (script) => {
    const repo = await start(script);
    expect(repo.mission("install", name).status).toBe(0);
    // Or a test that runs across a tenth minute of the clock gets a retro that it didn't ask for.
    repo.writeHome(".config/mission-ledger/sessions.json", JSON.stringify({ retros: [] }));
    return repo;
  };

  it("continues an early stop with the goal, until the check passes", async () => {
    const repo = await installed([
      { shell: `${SET} --check 'test -f fixed || { echo no semicolons yet; exit 1; }'` },
      "I think that is enough.",
      { shell: "touch fixed" },
      "Fixed.",
    ]);
    const { stderr } = await repo.host(prompt("Keep working until the importer is fixed"));
    expect(repo.model.requests, stderr).toHaveLength(4);
    expect(repo.model.requests[0].text).toMatch(/Sets a standing goal|mission\/SKILL\.md/);
    const [continued, afterCall] = repo.model.requests.slice(2).map(({ latest }) => latest);
    for (const part of [GOAL, "turn 1 of 20", "no semicolons yet"]) expect(continued).toContain(part);
    expect(name === "claude" ? afterCall : continued).toContain("(exit 1).\nno semicolons yet");
    expect(goalOf(repo)).toMatchObject({ state: "achieved", turns_used: 2 });
  });

  it("ends the loop when the turns run out", async () => {
    const repo = await installed([
      { shell: `${SET} --check false --max-turns 3` },
      ...[1, 2, 3, 4, 5].flatMap((turn) => [`Stop ${turn}.`, { shell: `touch try-${turn}` }]),
    ]);
    await repo.host(prompt("Go"));
    expect(continuations(repo)).toHaveLength(2);
    expect(repo.model.requests.at(-1).reply.text).toBe("Stop 3.");
    expect(goalOf(repo)).toMatchObject({ state: "budget_exhausted", turns_used: 3 });
  });

  it("pauses an agent that only talks", async () => {
    const repo = await installed([{ shell: `${SET} --check false` }]);
    await repo.host(prompt("Go"));
    expect(continuations(repo)).toHaveLength(3);
    expect(goalOf(repo)).toMatchObject({ state: "paused", last_reason: expect.stringContaining("only talking") });
  });

  it("delivers a retro mid-turn, with the goal in it", async () => {
    const replies = [
      { shell: SET },
      { shell: "touch importer.js" },
      { shell: "sleep 2.2" },
      { shell: "mission session judge --done true --reason 'importer.js exists'" },
    ];
    const repo = await installed(replies);
    repo.write(".mission/sessions.json", JSON.stringify({ retros: [{ name: "mini", intervalMs: 2000 }] }));
    await repo.host(prompt("Go"));
    const midTurn = repo.model.requests
      .slice(1, 4)
      .map(({ latest }) => latest)
      .join("\n");
    expect(midTurn).toContain(`<!-- session-goal-content:\ngoal: ${GOAL}\nstarted: `);
    expect(midTurn).toMatch(/Segment: \d\d:\d\d [AP]M → \d\d:\d\d [AP]M \(\d+(s|min)\), \d calls? \(/);
    expect(midTurn).toContain("ON TRACK, DRIFTED or DONE");
    expect(continuations(repo)).toEqual([]);
    expect(goalOf(repo).state).toBe("achieved");
  });

  it("restates the goal when the conversation is resumed", async () => {
    const repo = await installed([{ shell: `${SET} --max-turns 1 --check 'test -f fixed'` }, "Enough."]);
    await repo.host(prompt("Go"));
    const [{ id }] = repo.json("session", "list").sessions;
    repo.mission("session", "resume", "--session", id);
    repo.model.play([{ shell: "touch fixed" }]);
    await repo.host(resume("Where were we?", id));
    expect(repo.model.requests[2].latest).toContain(`Keep working toward it.\n\nGoal:\n${GOAL}`);
    expect(goalOf(repo).state).toBe("achieved");
  });

  it("leaves a second session in the folder alone", async () => {
    const repo = await installed(["Hello."]);
    repo.mission("session", "set", "--session", "the-first", "--text", GOAL, "--check", "false");
    await repo.host(prompt("Say hello"));
    expect(repo.model.requests).toHaveLength(1);
    expect(repo.model.requests[0].text).not.toContain(GOAL);
    expect(repo.json("session", "list").sessions).toMatchObject([{ id: "the-first", goal: { turns_used: 0 } }]);
  });

  return installed;
}
