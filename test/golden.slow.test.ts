import { describe, expect, it, onTestFinished } from "vitest";
import { breaks, folderFor, golden, goldenProjects, goldenText, lasting, words } from "./golden/folder.ts";
import { extended, LEDGER, lineAfter, textOf } from "./support/ledger-lines.ts";
import { CLI } from "./support/project.ts";
import { EARLIER, RELEASES } from "./support/releases.ts";

// What each earlier release stored and answered, as test/golden/make.ts recorded it, put to today's CLI.

const PROJECTS = goldenProjects();

function restored(stored, cli = CLI) {
  const folder = folderFor(cli, stored);
  onTestFinished(folder.remove);
  return folder;
}

/** The cells of a Markdown report that hold data: each criterion's values, and each sprint's name, effect and cost. */
function dataOf(report) {
  const rows = report.match(/^\| .* \|$/gm)?.map((row) => row.slice(2, -2).split(" | ")) ?? [];
  return {
    criteria: rows.filter(([result]) => /^\W*(pass|fail)\W*$/.test(result)).map((cells) => cells.slice(0, 5)),
    sprints: rows.filter(([name]) => /^\w{6} on /.test(name)).map(([name, , effect, , cost]) => [name, effect, cost]),
    spent: report.match(/\d+ sprints? · .*/g),
  };
}

it.each(PROJECTS)("answers each read of $name as release $release did", ({ now, stored, answers, events, report }) => {
  const folder = restored(stored);
  const ask = (command) => folder.ask(["--now", now, ...words(command)]);
  expect(answers.flatMap((then) => breaks(lasting(then), ask(then.command), `${then.command} `))).toEqual([]);
  if (!events) return;
  expect(dataOf(folder.read("../report.md"))).toEqual(dataOf(report));
  expect(ask(answers[0].command.replace("status", "log")).json.map(({ id }) => id)).toEqual(events);
});

describe.each(EARLIER)("a mission file that release %s approved", (release) => {
  const { goldens } = RELEASES[release];
  it.each(golden(`${goldens}/missions.json`))("stays approved, with its pins: $file", ({ file, files, ledger }) => {
    const text = goldenText(`${goldens}/missions/${file}`);
    const folder = restored({ files: { ...files, "mission.yaml": text, [LEDGER]: ledger } });
    expect(folder.ask(["status"]).json[0]).toMatchObject({ step: { action: "ASSESS" } });
    expect(folder.ask(["status"]).json[0].pendingEdit).toBeFalsy();
    const [then] = ledger.split("\n", 1).map((line) => JSON.parse(line).data);
    const [now] = folder.ask(["baseline", "new", "--by", "Ada"]).json[0].events;
    expect(now.data).toMatchObject({ ...then, version: 2 });
  });
});

it.each(PROJECTS.filter(({ name }) => name === "sessions"))(
  "a session of release $release keeps its goal, its check and its turns",
  ({ now, stored }) => {
    const folder = restored(stored);
    const session = (command) =>
      folder.ask(["--now", now, "session", ...words(command), "--session", "active"]).json[0];
    expect(session("tick").goal).toMatchObject({ text: "Accept semicolons", turns_used: 2 });
    expect(session("judge --done true --reason Works").problems[0].code).toBe("check-failing");
    folder.write({ made: "" });
    expect(session("judge --done true --reason Works").goal.state).toBe("achieved");
  },
);

describe("a ledger from a later release", () => {
  const night = goldenText("format-1/ledgers/night.jsonl").trimEnd().split("\n");
  const later = lineAfter(night.at(-1), { v: 99 });
  it.each([
    ["a later format", [...night, later]],
    ["a later type", [...night, lineAfter(night.at(-1), { type: "sprint.invented" })]],
    [
      "a later format behind damage",
      [...night.slice(0, 5), "<<<<<<< HEAD", ...extended([...night.slice(5), later], [1])],
    ],
  ])("stops with `upgrade` at %s, and mends nothing", (name, lines) => {
    const folder = restored({ files: { [LEDGER]: textOf(lines) } });
    const commands = name.includes("damage") ? [] : ["tick", "events emit x.note"];
    for (const command of [...commands, "repair", "repair --drop --by Ada"]) {
      const { status, json } = folder.ask(words(command));
      expect([command, status, json[0].cause ?? json[0].problems[0].code]).toEqual([command, 2, "upgrade"]);
    }
    expect(folder.read(LEDGER)).toBe(textOf(lines));
  });
});
