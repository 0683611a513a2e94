import { parse } from "yaml";
import { hostProject } from "./harness.ts";

export const HOSTS = ["claude", "codex", "pi"];
export const ACP = { opencode: { acp: "opencode acp" }, gemini: { acp: "gemini --acp" } };
export const agentOf = (host) => ACP[host] ?? host;
export const FIX = { write: { path: "sum.mjs", content: "export const sum = (a, b) => a + b;\n" } };

export const findingOf = (closed, kind) => closed.findings?.find((one) => one.kind === kind);
/** The agent that a sprint's `denied` finding advises, read as a person would paste it. */
export const allowedBy = (closed) => parse(findingOf(closed, "denied").detail.match(/`(.*)`/)[1]);

export const FILES = {
  "package.json": JSON.stringify({ scripts: { test: "node sum.test.mjs" } }),
  "sum.mjs": "export const sum = (a, b) => a - b;\n",
  "sum.test.mjs": `import { equal } from "node:assert";
import { sum } from "./sum.mjs";
equal(sum(2, 3), 5);
console.log("the sum is right");
`,
};

/** A repository with one failing test, and an approved mission for `host` to make it pass. */
export async function smallMission(host, { mission, files, ...options } = {}) {
  const repo = await hostProject(host, {
    ...options,
    files: { ...FILES, ...files },
    mission: {
      criteria: [{ id: "tests", check: "node sum.test.mjs" }],
      protect: ["package.json", "sum.test.mjs"],
      agent: host,
      ...mission,
    },
  });
  return Object.assign(repo, {
    run: () => repo.start(["run"]).ended,
    /** One sprint and no more. Resolves to how it closed. */
    async sprint() {
      for (const step of [["assess"], ["evaluate"], ["goal", "derive"], ["goal", "intents"]]) repo.mission(...step);
      const { stderr } = await repo.start(["sprint", "exec"]).ended;
      if (repo.closes().length === 0) throw new Error(`No sprint ran: ${stderr}`);
      return repo.closes().at(-1);
    },
    closes: () => repo.events("sprint.closed").map(({ data }) => data),
  });
}
