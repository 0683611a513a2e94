import { readdirSync } from "node:fs";
import { fold } from "@mission-ledger/core/fold";
import { tick } from "@mission-ledger/tick/tick";
import { describe, expect, it, onTestFinished } from "vitest";
import { breaks, folderFor, golden, goldenText, stepsOf, words } from "./golden/folder.ts";
import { honestLedger } from "./simulator/honest.ts";
import { firstReleaseCli, firstReleaseLibrary } from "./support/first-release.ts";
import { extended, LEDGER, lineAfter, textOf } from "./support/ledger-lines.ts";
import { CLI } from "./support/project.ts";

// What the first release stored and answered, as test/golden/make.ts recorded it, put to today's CLI.

/** Answers that were wrong. */
const CORRECTED = {
  "met.json": [expect.stringMatching(/^assess --dry-run \.json\.0\.warnings: \[\] is now .*nothing to do/)],
};

function restored(stored, cli = CLI) {
  const folder = folderFor(cli, stored);
  onTestFinished(folder.remove);
  return folder;
}

it.each(readdirSync(new URL("golden/projects", import.meta.url)))("answers each read of %s as it did", (file) => {
  const { now, stored, answers } = golden(`projects/${file}`);
  const folder = restored(stored);
  const found = answers.flatMap(({ command, ...then }) =>
    breaks(then, folder.ask(["--now", now, ...words(command)]), `${command} `),
  );
  expect(found).toEqual(CORRECTED[file] ?? []);
});

it.each(golden("missions.json"))("gives $file its digest, defaults and pins", ({ file, files, ...then }) => {
  const folder = restored({ files: { ...files, "mission.yaml": goldenText(`missions/${file}`) } });
  const [baseline, approval] = folder.ask(["approve", "--by", "Ada"]).json[0].events.map(({ data }) => data);
  expect(breaks(then, { baseline, approval })).toEqual([]);
});

it("takes the first release's step after every event of random nights with no `version`", async () => {
  const released = await import(firstReleaseLibrary());
  for (let seed = 1; seed <= 20; seed++) {
    const events = (await honestLedger(seed, { steps: 150, branches: 1 + (seed % 2) })).map((line) => JSON.parse(line));
    expect(breaks(stepsOf(released, events), stepsOf({ fold, tick }, events)), `seed ${seed}`).toEqual([]);
  }
});

describe("work that the first release left half done", () => {
  it("a mission goes on to DONE, in a ledger that the first release still reads", () => {
    const { now, stored } = golden("projects/in-a-sprint.json");
    const folder = restored(stored);
    expect(folder.ask(["--now", now, "sprint", "close", "--outcome", "failed"]).status).toBe(0);
    expect(folder.ask(["run"])).toMatchObject({
      status: 0,
      json: [{ step: { action: "DONE" }, spent: { sprints: 3 } }],
    });
    const back = restored({ files: { ...stored.files, [LEDGER]: folder.read(LEDGER) } }, firstReleaseCli());
    expect([back.ask(["tick"]).status, back.ask(["audit"]).status]).toEqual([3, 0]);
  });

  it("a session keeps its goal, its check and its turns", () => {
    const { now, stored } = golden("projects/sessions.json");
    const folder = restored(stored);
    const session = (command) =>
      folder.ask(["--now", now, "session", ...words(command), "--session", "active"]).json[0];
    expect(session("tick").goal).toMatchObject({ text: "Accept semicolons", turns_used: 2 });
    expect(session("judge --done true --reason Works").problems[0].code).toBe("check-failing");
    folder.write({ made: "" });
    expect(session("judge --done true --reason Works").goal.state).toBe("achieved");
  });
});

describe.each([
  ["the first release", firstReleaseCli],
  ["this release", () => CLI],
])("%s", (_release, cli) => {
  const night = goldenText("night.jsonl").trimEnd().split("\n");
  const later = lineAfter(night.at(-1), { v: 99 });
  it.each([
    ["a later format", [...night, later]],
    ["a later type", [...night, lineAfter(night.at(-1), { type: "sprint.invented" })]],
    [
      "a later format behind damage",
      [...night.slice(0, 5), "<<<<<<< HEAD", ...extended([...night.slice(5), later], [1])],
    ],
  ])("stops with `upgrade` at %s, and mends nothing", (name, lines) => {
    const folder = restored({ files: { [LEDGER]: textOf(lines) } }, cli());
    const commands = name.includes("damage") ? [] : ["tick", "events emit x.note"];
    for (const command of [...commands, "repair", "repair --drop --by Ada"]) {
      const { status, json } = folder.ask(words(command));
      expect([command, status, json[0].cause ?? json[0].problems[0].code]).toEqual([command, 2, "upgrade"]);
    }
    expect(folder.read(LEDGER)).toBe(textOf(lines));
  });
});
