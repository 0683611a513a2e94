// Workers share nothing but a git remote for each mission. Every measurement and sprint gets a clone of its own.
import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

export const run = promisify(execFile);

export const remoteOf = (mission) => join(process.env.FLEET_HOME, `${mission}.git`);

export async function inCheckout(mission, signal, work) {
  const cwd = await mkdtemp(join(process.env.FLEET_HOME, "checkout-"));
  try {
    await run("git", ["clone", "--quiet", remoteOf(mission), "."], { cwd, signal });
    return await work(cwd);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Never forced, so that a worker that was given up for lost can't overwrite a later sprint's work. */
export async function publish(cwd, message, signal) {
  const author = ["-c", "user.name=Fleet", "-c", "user.email=fleet@example.com", "-c", "commit.gpgsign=false"];
  await run("git", ["add", "--all"], { cwd, signal });
  await run("git", [...author, "commit", "--quiet", "--allow-empty", "--message", message], { cwd, signal });
  await run("git", ["push", "--quiet", "origin", "HEAD"], { cwd, signal });
}
