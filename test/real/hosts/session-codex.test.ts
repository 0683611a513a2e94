import { hostProject } from "./harness.ts";
import { sessionScenarios } from "./session-scenarios.ts";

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

sessionScenarios("codex", {
  start,
  prompt: (text) => [...EXEC, text],
  resume: (text, id) => [...EXEC, "resume", id, text],
});
