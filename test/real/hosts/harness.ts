import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { endProcesses } from "@mission-ledger/system/strays";
import { onTestFinished } from "vitest";
import { project } from "../../support/project.ts";
import { startStandIn } from "./stand-in/server.ts";

const INSTALLED = fileURLToPath(new URL("node_modules/.bin", import.meta.url));
const NODE = dirname(process.execPath);
const DUMMY_KEY = "dummy-key-for-the-stand-in";

/** What pi is told that the stand-in's model costs, in dollars a million tokens. */
export const PI_PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

/** For each host: how to start it, and the variables and files in its home that point it at the stand-in. */
const HOSTS = {
  claude: (url) => ({
    program: `"${INSTALLED}/claude"`,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: DUMMY_KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: {},
  }),
  codex: (url) => ({
    program: `node "${INSTALLED}/codex"`,
    env: { STAND_IN_KEY: DUMMY_KEY },
    files: {
      ".codex/config.toml": [
        'model = "stand-in"',
        'model_provider = "stand-in"',
        "[model_providers.stand-in]",
        'name = "stand-in"',
        `base_url = "${url}/v1"`,
        'env_key = "STAND_IN_KEY"',
        'wire_api = "responses"',
        "",
      ].join("\n"),
    },
  }),
  pi: (url) => ({
    program: `"${INSTALLED}/node" "${INSTALLED}/pi"`,
    env: { PI_OFFLINE: "1" },
    files: {
      ".pi/agent/settings.json": JSON.stringify({ defaultProvider: "stand-in", defaultModel: "stand-in" }),
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          "stand-in": {
            baseUrl: url,
            api: "anthropic-messages",
            apiKey: DUMMY_KEY,
            models: ["stand-in", "cheap"].map((id) => ({ id, cost: PI_PRICES })),
          },
        },
      }),
    },
  }),
  opencode: (url) => ({
    program: `"${INSTALLED}/opencode"`,
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: "anthropic/stand-in",
        provider: {
          anthropic: {
            options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
            models: {
              "stand-in": {
                cost: { input: 3, output: 15, cache_read: 0.3 },
                limit: { context: 200_000, output: 8000 },
              },
            },
          },
        },
      }),
    },
    files: { ".config/opencode/opencode.json": JSON.stringify({ permission: { edit: "ask", bash: "ask" } }) },
  }),
  gemini: (url) => ({
    program: `"${INSTALLED}/node" "${INSTALLED}/gemini"`,
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY, GEMINI_MODEL: "stand-in" },
    files: { ".gemini/settings.json": JSON.stringify({ privacy: { usageStatisticsEnabled: false } }) },
  }),
};

/**
 * A `project` with one real host on its PATH, talking to a stand-in model that plays `script`. Its
 * missions run in the sandbox if `sandbox` is true. It adds:
 *
 * - `model`: the stand-in, with its `requests` and what it `billed`;
 * - `host(args, { input, env, cwd })`: runs the host itself, and resolves to `{ status, signal, stdout, stderr }`;
 * - `writeHome(path, content)` and `readHome(path)`, for files in the temporary home.
 *
 * The stand-in lives in this process, so whatever starts a host must be awaited: `host` or `start`, never `mission`.
 */
export async function hostProject(name, { script, sandbox = false, ...options } = {}) {
  refuseUnlessIsolated();
  const model = await startStandIn(script);
  const { program, env, files } = HOSTS[name](model.url);
  const repo = project({ ...options, env: { ...env, ...options.env } });
  // A sandbox shows what is on the PATH. These come last, so that the project's own `node` and host are found first.
  if (sandbox) Object.assign(repo.env, { MISSION_SANDBOX: undefined, PATH: `${repo.env.PATH}:${NODE}:${INSTALLED}` });
  writeFileSync(join(repo.bin, name), `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });

  const writeHome = (path, content) => {
    mkdirSync(dirname(join(repo.home, path)), { recursive: true });
    writeFileSync(join(repo.home, path), content);
  };
  const readHome = (path) => readFileSync(join(repo.home, path), "utf8");
  for (const [path, content] of Object.entries(files)) writeHome(path, content);

  const host = (args, { input = "", env: extraEnv, cwd = repo.root } = {}) => {
    const child = startHost(join(repo.bin, name), args, { cwd, env: { ...repo.env, ...extraEnv } });
    child.stdin.on("error", () => undefined).end(input);
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (chunk) => (output[stream] += chunk));
    return new Promise((resolve) => child.on("close", (status, signal) => resolve({ status, signal, ...output })));
  };
  return Object.assign(repo, { model, host, writeHome, readHome });
}

/** Ends with the test, and its whole group too: a hook can outlive its host, and write in a folder that is being removed. */
export function startHost(program, args, options) {
  const child = spawn(program, args, { ...options, detached: true });
  onTestFinished(() => endProcesses({ group: child.pid }), 60_000);
  return child;
}

function refuseUnlessIsolated() {
  const interfaces = Object.keys(networkInterfaces());
  if (interfaces.join() !== "lo" || process.env.HOST_TESTS_ISOLATED !== "1") {
    throw new Error("A real host is started only in the tests' own network namespace. Run `npm run test:hosts`.");
  }
}
