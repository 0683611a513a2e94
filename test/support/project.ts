import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const CLI = fileURLToPath(new URL("../../dist/cli/mission.cjs", import.meta.url));

/** A test of flakes sets `confirmRuns` itself. In any other, 28 more runs of each check would only take time. */
export const confirmedTwice = (mission) => ({ ...mission, policy: { confirmRuns: 2, ...mission.policy } });

/** A folder that is removed when the test ends. */
export function scratch(atEnd = onTestFinished) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mission-test-")));
  atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export async function until(condition, what = "the condition") {
  for (let waited = 0; waited < 30_000; waited += 20) {
    if (await condition()) return;
    await sleep(20);
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/**
 * A real repository with a mission in it, driven through the built CLI. The environment holds nothing of the
 * machine's but the folders of node and the system's tools. `$OUT` is a folder outside the repository.
 */
export function project({
  mission,
  files = {},
  git = true,
  approve = mission !== undefined,
  name = "project",
  env: extraEnv = {},
  // A concurrent test passes its own.
  context: { onTestFinished: atEnd } = { onTestFinished },
} = {}) {
  const home = scratch(atEnd);
  const [root, out, bin] = [name, "out", "bin"].map((folder) => join(home, folder));
  for (const folder of [root, out, bin]) mkdirSync(folder);
  writeFileSync(join(bin, "mission"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  writeFileSync(join(bin, "node"), `#!/bin/sh\nexec "${process.execPath}" "$@"\n`, { mode: 0o755 });
  writeFileSync(
    join(home, ".gitconfig"),
    "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n",
  );
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    OUT: out,
    TMPDIR: out,
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
    // The sandbox needs bubblewrap, and has a suite of its own.
    MISSION_SANDBOX: "off",
    ...extraEnv,
  };

  const exec = (program, args, options = {}) => {
    const { status, stdout, stderr } = spawnSync(program, args, {
      cwd: root,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      ...options,
      env: { ...env, ...options.env },
    });
    return { status, stdout, stderr };
  };
  const self = {
    root,
    out,
    bin,
    home,
    env,
    exec,
    sh: (script, options) => exec("sh", ["-c", script], options),
    mission: (...args) => exec(process.execPath, [CLI, ...args]),
    /** The `--json` answer, with the exit status beside its fields. */
    json(...args) {
      const { status, stdout, stderr } = self.mission("--json", ...args);
      if (!stdout) throw new Error(`mission ${args.join(" ")} exited ${status} and printed nothing: ${stderr}`);
      return { status, ...JSON.parse(stdout) };
    },
    /** Runs the CLI in the background. `ended` resolves once it has exited. */
    start(args, options = {}) {
      const child = spawn(process.execPath, [CLI, ...args], { cwd: root, ...options, env: { ...env, ...options.env } });
      const output = { stdout: "", stderr: "" };
      for (const stream of ["stdout", "stderr"]) child[stream]?.on("data", (chunk) => (output[stream] += chunk));
      atEnd(() => void child.kill("SIGTERM"));
      const ended = new Promise((resolve) =>
        child.on("close", (status, signal) => resolve({ status, signal, ...output })),
      );
      return { child, output, ended };
    },
    git(...args) {
      const { status, stdout, stderr } = exec("git", args);
      if (status !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}${stdout}`);
      return stdout.trimEnd();
    },
    commit(message = "Edit by hand") {
      self.git("add", "--all");
      self.git("commit", "--quiet", "--allow-empty", "--message", message);
    },
    write(path, content) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    },
    writeMission: (content) =>
      self.write(
        "mission.yaml",
        typeof content === "string" ? content : stringify({ mission: "Get it right", ...confirmedTwice(content) }),
      ),
    read: (path) => readFileSync(join(root, path), "utf8"),
    has: (path) => existsSync(join(root, path)),
    /** The ledger's events in line order, or those of one type. */
    events(type) {
      const lines = self.has(".mission/ledger.jsonl")
        ? self.read(".mission/ledger.jsonl").split("\n").slice(0, -1)
        : [];
      return lines.map((line) => JSON.parse(line)).filter((event) => type === undefined || event.type === type);
    },
    outcomes: () => self.events("sprint.closed").map(({ data }) => data.outcome),
  };

  for (const [path, content] of Object.entries(files)) self.write(path, content);
  if (mission !== undefined) self.writeMission(mission);
  if (git) {
    self.git("init", "--quiet");
    self.commit("Start");
  }
  const approved = approve && self.mission("approve");
  if (approved && approved.status !== 0) throw new Error(`approve failed: ${approved.stderr}`);
  return self;
}
