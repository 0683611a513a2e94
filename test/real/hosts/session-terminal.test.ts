import { expect, it } from "vitest";
import { until } from "../../support/project.ts";
import { hostProject } from "./harness.ts";
import { continuations, GOAL, goalOf, SET } from "./session-scenarios.ts";
import { openTerminal } from "./terminal.ts";

// What a person sees and types in the hosts' own terminal interfaces.

const SET_WITH_CHECK = { shell: `${SET} --check 'test -f fixed'` };
const WAIT_FOR_GO = 'until [ -e "$OUT/go" ]; do sleep 0.2; done';

async function opened(name, script) {
  const repo = await hostProject(name, { script });
  repo.mission("install", name);
  repo.writeHome(".config/mission-ledger/sessions.json", JSON.stringify({ retros: [] }));
  const terminal = await openTerminal(name, repo);
  const reaches = (reply) => until(() => repo.model.requests.at(-1)?.reply === reply, JSON.stringify(reply));
  return { repo, terminal, reaches };
}

it.each([
  ["claude", "/mission"],
  ["codex", "$mission"],
])(
  "%s keeps the turns over Escape, obeys a pause typed meanwhile, and shows the drift and the grade",
  async (name, command) => {
    const [hang, slow] = [{ hang: true }, { shell: WAIT_FOR_GO }];
    const { repo, terminal, reaches } = await opened(name, [SET_WITH_CHECK, "One.", hang, slow, "Two.", "Paused."]);
    await terminal.type(`${command} ${GOAL}`);
    await reaches(hang);
    await terminal.press("Escape");
    await terminal.shows(/interrupted/i);
    await terminal.type(`${command} continue`);
    await terminal.shows("The goal goes on, with 1 of 20 turns used.");

    await reaches(slow);
    await terminal.type(`${command} pause`);
    await terminal.shows(/queued|to be submitted/i);
    repo.sh('touch "$OUT/go"');
    await terminal.shows(`The goal was paused. To go on, use ${command} resume`);
    // Claude Code gives the command a turn of its own, and Codex adds it to the one in progress.
    await terminal.shows(name === "claude" ? "● Paused." : /Two\..*Worked for/);
    expect(goalOf(repo)).toMatchObject({ state: "paused" });
    expect(repo.model.requests.filter(({ latest }) => latest.includes("(turn 2 of 20)"))).toEqual([]);

    repo.model.play([
      { shell: "mission session verdict drifted --cause 'Restyled the site'" },
      { shell: "touch fixed && git add -A && git commit -qm 'Accept semicolons'" },
    ]);
    await terminal.type(`${command} resume`);
    const screen = await terminal.shows(/DRIFTED: "Restyled the site".*The goal is achieved.*Grade 1\.00/);
    expect(screen).not.toMatch(/hook (?:reported a problem|error|failed)/i);
  },
);

it("claude waits for a background job without spending a turn, and shows that in the status line", async () => {
  const input = { command: WAIT_FOR_GO, description: "Build the fixtures", run_in_background: true };
  const job = { tool: { name: "Bash", input } };
  // The check outlasts the redraw that follows a message.
  const set = { shell: `${SET} --check 'test -f fixed && sleep 2'` };
  const { repo, terminal } = await opened("claude", [set, job, "Waiting.", { shell: "touch fixed" }]);
  await terminal.type(`/mission ${GOAL}`);
  await terminal.shows(/The goal waits for "Build the fixtures".*mission: 0 of 20 turns · waiting for a job/);
  expect([repo.model.requests.length, goalOf(repo).state]).toEqual([3, "active"]);
  repo.sh('touch "$OUT/go"');
  await terminal.shows("mission: 1 of 20 turns · achieved · grade");
  expect(continuations(repo)).toEqual([]);
});

it("claude pauses the goal at an API error, says so, and goes on with the next message", async () => {
  const { repo, terminal } = await opened("claude", () => ({ error: "bad-request" }));
  await terminal.type(`/mission ${GOAL}`);
  await until(() => repo.json("session", "status").goal?.state === "paused", "the pause");
  repo.model.play(["One.", { shell: "mission session judge --done true --reason Seen" }]);
  await terminal.type("Try again");
  await terminal.shows(/An API error ended the turn: 400.*not achieved yet \(turn 1 of 20\).*the goal is done/);
});
