// Runs a mission in a new repository, plays the person whenever it is blocked, and prints what each gap cost.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LedgerEvent, Step, Update } from "mission-ledger";
import { type Folder, openFolder } from "mission-ledger/runner";
import { agent } from "./agent.ts";

const by = "Ada";

function newRepository(): string {
  const directory = mkdtempSync(join(tmpdir(), "mission-orchestrator-"));
  cpSync(new URL("project", import.meta.url), directory, { recursive: true });
  const git = (...args: string[]): unknown => execFileSync("git", args, { cwd: directory });
  git("init", "--quiet");
  git("config", "user.name", by);
  git("config", "user.email", "ada@example.com");
  git("config", "commit.gpgsign", "false");
  git("add", "--all");
  git("commit", "--quiet", "--no-verify", "--message", "Start");
  return directory;
}

function showStep(step: Step): void {
  if (step.action === "SPRINT") console.log(`A sprint on ${step.gap}`);
  if (step.action === "BLOCKED" || step.action === "DONE") console.log(`${step.action}: ${step.reason}`);
}

function showUpdate(update: Update): void {
  if (update.type === "measuring") console.log(`  measuring ${update.criterion}`);
  if (update.type === "warning") console.warn(`  warning: ${update.text}`);
  for (const event of update.type === "appended" ? update.events : [])
    if (event.type === "sprint.closed") console.log(`  ${event.data.landed ? "landed" : "nothing landed"}`);
}

/** Returns whether there was anything that a person could do. */
async function actAsThePerson(folder: Folder, step: Step): Promise<boolean> {
  if (step.action !== "BLOCKED") return false;
  const { questions = [] } = await folder.status();
  for (const { gap, text } of questions) {
    console.log(`${by} answers "${text}"`);
    await folder.hint({ by, gap, text: "Use MIT." });
  }
  const { proposals = [] } = step;
  for (const sprint of proposals) {
    const reason = (await folder.state()).proposals?.find((one) => one.sprint === sprint)?.reason;
    console.log(`${by} accepts "${reason}"`);
    await folder.accept({ by, sprint });
  }
  return questions.length + proposals.length > 0;
}

/** A sprint's close names its plan, the plan its intent, and the intent its gap. */
function costsByGap(events: LedgerEvent[]): Map<string, number> {
  const gapOf = new Map<string, string | undefined>();
  const costs = new Map<string, number>();
  for (const event of events) {
    if (event.type === "intent.created") gapOf.set(event.id, event.data.gap);
    if (event.type === "plan.created") gapOf.set(event.id, gapOf.get(event.data.intent));
    if (event.type !== "sprint.closed") continue;
    const gap = gapOf.get(event.data.sprint) ?? "unknown";
    costs.set(gap, (costs.get(gap) ?? 0) + (event.data.usage?.usd ?? 0));
  }
  return costs;
}

const folder = await openFolder({ directory: newRepository() });
await folder.approve({ by });
let last: Step;
do last = await folder.run({ agent, onStep: showStep, onUpdate: showUpdate });
while (await actAsThePerson(folder, last));

for (const [gap, usd] of costsByGap(await folder.events())) console.log(`${gap} cost $${usd.toFixed(2)}`);
if (last.action === "DONE") console.log(`The finished mission is in ${(await folder.finish()).archive}`);
else process.exitCode = 2;
