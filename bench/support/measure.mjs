import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/mission.cjs", import.meta.url));

const home = realpathSync(mkdtempSync(join(tmpdir(), "mission-bench-")));
process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
writeFileSync(
  join(home, ".gitconfig"),
  "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n",
);

/** Nothing else is passed on. NODE_EXTRA_CA_CERTS, for one, slows every start of Node and so flatters every ratio. */
export const ENV = {
  PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
  HOME: home,
  GIT_CONFIG_NOSYSTEM: "1",
  MISSION_SANDBOX: "off",
};

/** A new folder, which is removed when the benchmark ends. */
export function scratch() {
  return mkdtempSync(join(home, "scratch-"));
}

/** Gives what a program printed. Any exit status but `exit` throws, so that a failure is never timed as a success. */
export function exec(program, args, { exit = 0, env, ...options } = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    env: { ...ENV, ...env },
    ...options,
  });
  if (status === exit) return stdout;
  throw new Error(`${program} ${args.join(" ")} exited ${status}, not ${exit}: ${error ?? stderr + stdout}`);
}

export function node(args, options) {
  return exec(process.execPath, args, options);
}

/** The floor of every command. */
export function bareNode() {
  node(["-e", "0"]);
}

export function median(values) {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Calls each function once a round, in order, so that a slow moment falls on all. Gives what each returned. */
export async function sample(cases, { rounds = 15, warmups = 1 } = {}) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = -warmups; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      const result = await run();
      if (round >= 0) samples[name].push(result);
    }
  }
  return samples;
}

/** The median milliseconds of each case. A case is a function, or `{ before, run }`, of which only `run` is timed. */
export async function interleave(cases, options) {
  const timers = mapValues(cases, (one) => async () => {
    await one.before?.();
    return timed(one.run ?? one);
  });
  return mapValues(await sample(timers, options), median);
}

export function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
