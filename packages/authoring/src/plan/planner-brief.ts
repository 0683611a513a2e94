import { plain } from "@mission-ledger/core/plain";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { stringify } from "yaml";
import type { Plan } from "./plan.ts";

const EXAMPLE = `mission: One line that says what will be true, fit for a pull request's title
criteria:
  - id: accepts-semicolons # short, with no spaces
    description: What the worker must know to build this part. It may see little else of the request, and never this brief.
    check: node --test test/semicolons.test.js # passes when it exits 0
  - id: shows-separator
    judge: After an import, the page says which separator was found. # a second agent reads the change, tries it, and decides
    after: [accepts-semicolons] # it can't be built before that one
  - id: p50-ms
    measure: node bench.js
    extract: 'p50: ([\\d.]+)' # or count: PATTERN for matching lines, or json: a.path
    target: "<= 70" # or minimize or maximize, if the request is "as fast as you can" and names no number
  - id: opens-in-excel
    review: The exported file opens in Excel.
    manual: true # only a person can do this, so no agent is started on it`;

const RULES = [
  "Prefer a `check` that runs a new acceptance test of yours. Use `judge` only for what no command can decide, and say in it what a user would see.",
  "A judge gets a copy of the project. In the sandbox it can run commands and start the app, but its network reaches only package registries and hosts that the person has named. It has a browser only if you can start one here. With no sandbox it only reads. So ask nothing of it that needs more.",
  "Each criterion costs a sprint or more, so a small request is one criterion. Leave out no part of the request, and add none.",
  "Put tests in new files, beside the project's own and in their style. Test what was asked for, through names that the `description` gives, and see each fail for the right reason. They are protected: a worker can correct a wrong one, but the person must then review that.",
  "List every other new file that your tests need, such as a helper or data, under a top-level `protect:`. Otherwise it may be dropped. A new file under a folder that is protected already needs no entry.",
  "The project's own suite may fail on your tests until all parts are built. That holds up none of them.",
  "If a part needs a new dependency, or makes an existing test out of date, say so in its `description`. The worker will make that change: though the manifest and the tests are protected, it may propose one, and the work goes on. Your tests must need no new dependency of their own.",
  "Give `after` only where a part can't be built without another of yours, and never for order alone: a part that fails holds up all that come after it.",
  "To mend a flaky test, give its `check` `confirm: 30`, so that it must pass 30 times running.",
  "At least one criterion must fail today. Commands run with `sh` in a fresh checkout of the commit, with no server running and perhaps no network.",
  "Add no review of the whole change, and set no agent, sandbox, budget or policy. Those are seen to.",
  "Nobody can answer questions. Make the reasonable assumption, and state it in the `description`.",
];

/** `faults` are those of its last draft. With `isAdding`, the starter is a mission that has been worked on. */
export function plannerBrief(
  { plan, starter, isAdding }: { plan: Plan; starter: WrittenMission; isAdding: boolean },
  faults: string[],
): string {
  const { mission, criteria, setup, protect = [] } = starter;
  const quoted = (text: string): string => plain(text).trim().replace(/^/gm, "> ");
  const fenced = (yaml: string): string => `\`\`\`yaml\n${yaml.trimEnd()}\n\`\`\``;
  const parts = [
    isAdding ? "# Add to a mission" : "# Plan a mission",
    "Other agents will do the work below overnight, unattended. Your job is to write down how anyone can tell that it is done. Don't do the work: only `mission.yaml` and new test files are kept, and every other change is dropped.",
    ...(faults.length > 0
      ? ["## Your last draft is in this folder, and has faults", "Mend these first:", quoted(faults.join("\n"))]
      : []),
    `## What the person asked for${plan.file ? `, from ${plan.file}` : ""}`,
    quoted(plan.text),
    "## What to write",
    "Read the project first. Then write `mission.yaml` in the working directory, with one criterion for each part that can be built by itself, in the order to build them:",
    fenced(EXAMPLE),
    RULES.map((rule) => `- ${rule}`).join("\n"),
    ...(criteria.length > 0 || setup
      ? [
          isAdding ? "## The mission so far" : "## Added for you",
          `Don't repeat these criteria, or name them in \`after\`.${isAdding ? " They stay as they are, and guard the new work." : ""}${setup ? " `setup` has been run here." : ""}`,
          fenced(stringify({ ...(isAdding && { mission }), setup, criteria, protect }, { lineWidth: 0 })),
        ]
      : [
          "No checks were found in the project. If it has some, add them as criteria, with a top-level `setup` command that installs what they need.",
        ]),
  ];
  return `${parts.join("\n\n")}\n`;
}
