import { expect, it } from "vitest";
import { PLAIN_SCREEN } from "../src/terminal/layout.ts";
import { why, whyText } from "../src/why/why.ts";
import { historyOf, Night } from "./night.ts";

const criteria = [{ id: "model" }, { id: "api", after: ["model"] }];
const begin = () => new Night({ criteria }, { model: false, api: false });

function expectInAll(night, ...texts) {
  const { status, why, page, markdown } = night.views();
  for (const view of [status, why, page, markdown]) for (const text of texts) expect(view).toContain(text);
}

it("shows what waits for what, and the gap that is stuck", () => {
  const night = begin().run(() => ({ changedFiles: false, note: "I lack the key" }));
  expectInAll(night, "waits for model", "I lack the key");
  expect(night.report().status.criteria).toMatchObject([{ stuck: true }, { waitsFor: ["model"] }]);
  const explained = (id) => whyText(why(historyOf(night.events), id), PLAIN_SCREEN);
  expect(explained("api")).toContain("It waits for model");
  expect(explained("model")).toMatch(/Waiting for it: api\.[\s\S]*changed nothing[\s\S]*mission hint --gap model/);
});

it("shows a broken environment with its output", () => {
  const away = { setup: true, criteria: [] };
  const night = begin().run(undefined, "SPRINT");
  night.do({ type: "tryEnvironment", tries: [away, away], output: "No route to the registry", atStart: true });
  expectInAll(night, "environment", "No route to the registry", "mission run");
});

it("shows the hook that refuses the whole change", () => {
  const night = new Night({ criteria: [{ id: "model" }] }, { model: false }).run((gap, world) => {
    world[gap] = true;
    return { landed: true, commits: ["c0ffee"], findings: [{ kind: "hook-skipped" }] };
  });
  night.do({ type: "assess", results: [{ criterion: "model", passed: true }], hookRefusal: "A password is staged" });
  expectInAll(night.run(), "commit-refused", "A password is staged");
});
