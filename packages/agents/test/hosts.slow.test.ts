import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { parse } from "yaml";
import { project, scratch, until } from "../../../test/support/project.ts";
import { runTask } from "./task.ts";

const result = (fields) => `cat <<'END'\n${JSON.stringify({ type: "result", total_cost_usd: 1, ...fields })}\nEND`;

/** Puts a script on the PATH under a host's name. */
function install(name, script, bin = scratch()) {
  writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${bin}:/usr/bin:/bin`);
}

it.each([
  ["Half way.\nUNFINISHED", { unfinished: true }],
  ["Half way.\r\n**UNFINISHED:** the lexer is next.\r\n", { unfinished: true }],
  ["Stuck.\r\nQUESTION: Which port?\r\nThanks.", { question: "Which port?" }],
  ["- **QUESTION:** Is `*` a wildcard?", { question: "Is `*` a wildcard?" }],
  ["QUESTION:\nWhich port?", { question: "Which port?" }],
  ["Done.\n**PROPOSAL:** It needs a parser.\nThanks.", { proposal: "It needs a parser." }],
  ["Nothing is UNFINISHED, and I have no QUESTION: all done.", {}],
  ["The last note said:\n> UNFINISHED\n> QUESTION: Which port?", {}],
  ["Unfinished work was finished.\nQUESTION: none", {}],
])("reads the last message %j as %j", async (note, read) => {
  install("claude", result({ result: note }));
  expect(await runTask("claude")).toEqual({ outcome: "done", usd: 1, note, ...read });
});

it("names a refused command and what would allow it, in the finding, `status` and `why`", () => {
  const repo = project({ mission: { criteria: [{ id: "never", check: "exit 1" }], agent: "claude" } });
  const permission_denials = [{ tool_name: "Bash", tool_input: { command: "npm install left-pad" } }];
  install("claude", result({ result: "I could not install it.", permission_denials }), repo.bin);

  expect(repo.mission("run").status).toBe(2);

  const { note, findings } = repo.events("sprint.closed")[0].data;
  expect(note).toBe("I could not install it.");
  expect(findings).toContainEqual(expect.objectContaining({ kind: "denied", commands: ["npm install left-pad"] }));
  for (const text of [repo.mission("status").stdout, repo.mission("why").stdout]) {
    expect(text).toMatch(/`npm\s+install\s+left-pad`/);
    expect(text).toMatch(/allow:\s+\[\W?npm\s+install\s+left-pad/);
  }
});

it("shows what an agent is doing while it works", async () => {
  const repo = project({ mission: { criteria: [{ id: "never", check: "exit 1" }], agent: "claude" } });
  const content = [{ type: "tool_use", id: "t", name: "Bash", input: { command: "npm run slow-build" } }];
  install("claude", `echo '${JSON.stringify({ type: "assistant", message: { content } })}'; sleep 60`, repo.bin);

  const run = repo.start(["run"]);
  await until(() => repo.mission("status").stdout.includes("npm run slow-build"), "the agent's action");

  run.child.kill();
  await run.ended;
  expect(repo.mission("status").stdout).not.toContain("npm run slow-build");
});

it("takes an ACP command that doesn't speak the protocol for a crash, whatever its exit status", async () => {
  expect(await runTask({ acp: "echo 'unknown option --acp' >&2; true", allow: [] })).toMatchObject({
    crashed: true,
    findings: [{ kind: "agent-error", detail: expect.stringMatching(/gave no answer.*unknown option --acp/) }],
  });
});

it.each([
  ["opencode", "opencode acp"],
  ["gemini", "gemini --acp"],
])("`init` finds %s, and doesn't start it", (name, acp) => {
  const repo = project({ files: { "README.md": "" } });
  install(name, 'touch "$OUT/../project/started"', repo.bin);

  expect(repo.json("init", "Write the README")).toMatchObject({ status: 0, agent: name });

  expect(repo.read("mission.yaml")).toContain(`acp: ${acp}`);
  expect(repo.has("started")).toBe(false);
});

it("`plan` takes an agent as a mission file would name it", () => {
  const repo = project({ files: { "TODO.md": "- [ ] Write the README\n" } });

  expect(repo.mission("plan", "TODO.md", "--agent", "{ apc: mine }").stderr).toContain("{ acp: COMMAND");
  expect(repo.mission("plan", "TODO.md", "--agent", "{ acp: mine --acp, allow: [make] }").status).toBe(0);

  expect(parse(repo.read("mission.yaml")).agent).toEqual({ acp: "mine --acp", allow: ["make"] });
});

it("`approve` warns that a budget in tokens may not hold an ACP agent", () => {
  const mission = { criteria: [{ id: "never", check: "exit 1" }], agent: { acp: "mine --acp" } };
  const warningsAt = (budget) => project({ mission: { ...mission, budget }, approve: false }).json("approve").warnings;

  expect(warningsAt({ tokens: 1000 })).toEqual([expect.stringContaining("lower bound")]);
  expect(warningsAt({ sprints: 5 })).toEqual([]);
});
