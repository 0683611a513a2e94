import { answerRetro, judgeGoal } from "@mission-ledger/session/gates";
import { describe, expect, it } from "vitest";
import { treeOf } from "../src/files.ts";
import { record } from "../src/record.ts";
import { world } from "./world.ts";

const judge = (day, verdict) =>
  record(day.session(), (state, write) => judgeGoal(state, write, { verdict, reason: "r" }));

async function review(day, verdict) {
  const tree = await treeOf(day.root);
  await record(day.session(), (_, write) => answerRetro(write, { verdict, cause: "The logger", tree }));
}

async function stateAfter(day, last_assistant_message = "Fixed.") {
  await day.call();
  await day.after(90).stop({ last_assistant_message });
  const { state, waiting } = await day.goal();
  return waiting ? "waiting" : state;
}

describe("a check that failed only for a missing package", () => {
  async function installed() {
    const day = world();
    await day.set({ checks: ["test -f installed"] });
    day.write("installed", "");
    return day;
  }

  it.each([
    ["The tests pass, but the feature is not done.", "active"],
    ["I haven’t implemented quoting yet.", "active"],
    ["Installed the packages. I still need to write the parser.", "active"],
    ["Should it accept tabs too?\n1. Yes\n2. No", "active"],
    ["QUESTION: Tabs too?", "waiting"],
    ["It now skips incomplete rows, with `row.ok ? keep : skip`.", "achieved"],
  ])("leaves the goal, after %j, %s", async (message, state) => {
    const day = await installed();
    expect(await stateAfter(day, message)).toBe(state);
    expect(await stateAfter(day)).toBe("achieved");
  });

  it("grants nothing while the agent's newest verdict is not done", async () => {
    const day = await installed();
    await judge(day, "not-done");
    expect((await day.stop()).reason).toContain("judge --done true");
    day.write("importer.js", "");
    await review(day, "on-track");
    expect(await stateAfter(day)).toBe("active");
    await review(day, "done");
    expect(await stateAfter(day)).toBe("achieved");
  });

  it.each(["on-track", "drifted"])("grants nothing after %s, until more work is done", async (verdict) => {
    const day = await installed();
    await review(day, verdict);
    expect(await stateAfter(day)).toBe("active");
    day.write("importer.js", "");
    expect(await stateAfter(day)).toBe("achieved");
  });
});

it("takes no done from the judge command in a turn that asks, or says that it isn't", async () => {
  const day = world();
  day.write("~/.config/mission-ledger/sessions.json", { judge: `echo '{"done":true}'` });
  await day.set({});
  expect(await stateAfter(day, "QUESTION: Tabs too?")).toBe("waiting");
  await judge(day, "not-done");
  expect([await stateAfter(day), await stateAfter(day)]).toEqual(["active", "achieved"]);
});

it.each([
  [["src/csv.js"], [], [], 1],
  [["src/index.js"], ["src"], [], 1],
  [["src/csvParser.js"], ["src"], ["drifted", "on-track"], 1],
  [["site.css"], [], [], null],
  [["site.css"], ["**"], [], null],
  [["src/site.css", "data.csv", "par.js"], [], [], null],
  [[], [], [], null],
  [["src/csv.js"], ["src"], ["drifted"], null],
  [["src/logger.js"], ["src"], ["drifted", "done"], null],
  [["src/logger.js"], ["src"], ["drifted"], 0.39],
  [["site.css"], ["src"], [], 0.39],
  [[], ["src"], [], 0.6],
])(
  "grades the agent's own done, for %j in the scope %j after the verdicts %j, as %s",
  async (paths, scope, verdicts, grade) => {
    const day = world();
    await day.set({ text: "Fix the CSV parser in src", scope });
    for (const path of paths) day.write(path, "");
    await day.call();
    for (const verdict of verdicts) await review(day, verdict);
    await judge(day, "done");
    await day.stop({ last_assistant_message: "Fixed the CSV parser in src." });
    const { outcome } = (await day.session().ledger.state()).contracts.goal;
    expect(outcome.grade).toEqual(grade && expect.closeTo(grade));
  },
);
