import { join } from "node:path";
import { expect, it } from "vitest";
import { hostProject } from "./harness.ts";
import { GOAL, SET, sessionScenarios } from "./session-scenarios.ts";

const EXEC = [
  "exec",
  "--dangerously-bypass-hook-trust",
  "--sandbox",
  "danger-full-access",
  "-c",
  "allow_login_shell=false",
];

async function start(script) {
  const repo = await hostProject("codex", { script });
  repo.sh(`printf '[projects."%s"]\ntrust_level = "trusted"\n' "$PWD" >> "$HOME/.codex/config.toml"`);
  return repo;
}

const installed = sessionScenarios("codex", {
  start,
  prompt: (text) => [...EXEC, text],
  resume: (text, id) => [...EXEC, "resume", id, text],
});

it("gives $mission the skill, and restates the goal after a compaction", async () => {
  const repo = await installed([{ shell: `${SET} --max-turns 1`, usage: { input: 90_000 } }]);
  await repo.host([...EXEC, "-c", "model_auto_compact_token_limit=50000", "$mission Fix the importer"]);
  expect(repo.model.requests[0].text).toContain("## Setting a goal");
  expect(repo.model.requests.at(-1).text).toContain(`Goal:\n${GOAL}`);
});

it("runs the hooks in a linked worktree, and archives the session that ends there", async () => {
  const repo = await start([{ shell: "mission session judge --blocked --reason 'No importer'" }]);
  repo.git("worktree", "add", "--quiet", "../linked");
  repo.mission("-C", "../linked", "install", "codex");
  const cwd = join(repo.home, "linked");
  await repo.host([...EXEC, `$mission ${GOAL}`], { cwd });
  // Codex may cut its last hook short, and then the next start does it.
  await repo.host([...EXEC, "Hello"], { cwd });
  expect(repo.sh("cat ../linked/.mission/local/archive/*/*/*").stdout).toContain(GOAL);
});
