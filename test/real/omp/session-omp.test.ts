import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { extensionScenarios } from "../hosts/extension-scenarios.ts";
import { hostProject } from "../hosts/harness.ts";
import { continuations, SET, sessionScenarios } from "../hosts/session-scenarios.ts";

const INSTALLED = fileURLToPath(new URL("node_modules/.bin", import.meta.url));
const MODEL = ["--model", "stand-in/stand-in", "--no-lsp", "--no-title"];

/** OMP is a fork of pi, so it takes pi's place in the harness. */
async function start(script) {
  const repo = await hostProject("pi", { script });
  writeFileSync(join(repo.bin, "pi"), `#!/bin/sh\nexec "${INSTALLED}/bun" "${INSTALLED}/omp" "$@"\n`);
  const provider = {
    baseUrl: repo.model.url,
    api: "anthropic-messages",
    apiKey: "dummy-key",
    models: [{ id: "stand-in" }],
  };
  repo.writeHome(".omp/agent/models.yml", stringify({ providers: { "stand-in": provider } }));
  return repo;
}

const prompt = (text) => [...MODEL, "--print", text];
const resume = (text) => ["--continue", ...prompt(text)];
const installed = sessionScenarios("omp", { start, prompt, resume });
const { converse, requests } = extensionScenarios(installed, MODEL);

it("continues after a check that outlasts OMP's limit for a handler", async () => {
  const check = "test -f fixed || { test -f slow && sleep 32; false; }";
  const repo = await installed([
    { shell: `${SET} --check '${check}'; touch slow` },
    "Enough.",
    { shell: "touch fixed" },
  ]);
  converse(repo, "Go");
  await requests(repo, 2);
  await sleep(30_000);
  await requests(repo, 4);
  expect(continuations(repo)).toHaveLength(1);
});

it("notes OMP's own short intent for a call, and not its arguments", async () => {
  const call = { tool: { name: "bash", input: { i: "Looking around", command: "echo an-argument" } } };
  const repo = await installed([{ shell: `${SET} --max-turns 1` }, call]);
  await repo.host(prompt("Go"));
  const { text } = repo.json("session", "retro", "--name", "mini").retro;
  expect(text).toContain("Last intents: Looking around");
  expect(text).not.toContain("an-argument");
});
