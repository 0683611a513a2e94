import { describe, expect, it, onTestFinished } from "vitest";
import { breaks, folderFor, golden, goldenProjects, goldenText, lasting, ledgerIn, words } from "./golden/folder.ts";
import { extended, LEDGER, lineAfter, textOf } from "./support/ledger-lines.ts";
import { CLI } from "./support/project.ts";
import { EARLIER, RELEASES, releaseCli } from "./support/releases.ts";

// What each earlier release stored and answered, as test/golden/make.ts recorded it, put to today's CLI.

const PROJECTS = goldenProjects();

function restored(stored) {
  const folder = folderFor(CLI, stored);
  onTestFinished(folder.remove);
  return folder;
}

const auditIn = (answers) => answers.find(({ command }) => command.startsWith("audit"));

/** The data in a Markdown report: each criterion's values, each sprint's effect on a number and its cost, and the totals. */
function dataOf(report) {
  const rows = report.match(/^\| .* \|$/gm) ?? [];
  const worked = rows.filter((row) => /^\| \w{6} on \S+ \| (?!skipped)/.test(row));
  return {
    // Less the first value, which release 0.1 took from the newest baseline and later ones from the whole ledger.
    criteria: rows.filter((row) => /^\| \W*(pass|fail)\b/.test(row)).map((row) => row.split(" | ", 5).toSpliced(2, 1)),
    sprints: worked.map((row) => row.match(/\w{6} on \S+|\d+ → \d+|still \d+|\$[\d.]+|[\d.]+k? tokens/g)),
    totals: report.match(/(?<!of )\b\d+ sprints? · .*/)?.[0].match(/[\d.]+\w*/g),
  };
}

it.each(PROJECTS)("answers each read of $name as release $release did", ({ now, stored, answers, events, report }) => {
  const folder = restored(stored);
  const ask = (command) => folder.ask(["--now", now, ...words(command)]);
  expect(answers.flatMap((then) => breaks(lasting(then), ask(then.command), `${then.command} `))).toEqual([]);
  if (!events) return;
  const audit = auditIn(answers);
  expect(ask(audit.command).json[0]).toMatchObject({ ok: true, replayed: 0, notReplayed: audit.json[0].replayed });
  expect(dataOf(folder.read("../report.md"))).toEqual(dataOf(report));
  expect(ask(answers[0].command.replace("status", "log")).json.map(({ id }) => id)).toEqual(events);
});

const COMMIT = "git init -qb main; git add -A; git commit -qm Mine";
const dropNever = `sed -i.old 's/, { id: never[^}]*}//' mission.yaml; rm mission.yaml.old; ${COMMIT}`;

/** How many more sprints each night takes, and what a person does first. */
const NIGHTS = [
  ["0.1", "met", 0],
  ["0.1", "interrupted", 1],
  ["0.1", "killed", 1],
  ["0.1", "held", 0, { sh: dropNever, commands: ["approve"] }],
  ["0.1", "in-a-sprint", 1, { sh: COMMIT, commands: ["sprint close --outcome failed"] }],
  ["0.2", "met", 0],
  ["0.2", "interrupted", 1],
  ["0.2", "killed", 1],
  ["0.2", "killed-measuring", 0],
  ["0.2", "parallel", 3],
  ["0.2", "judged", 1],
  ["0.2", "steered", 2, { commands: ["hint UTC --gap dates", "hint Now --gap docs"], last: "accept readme" }],
  ["0.2", "breaker", 3, { commands: ["lift"] }],
  ["0.2", "unversioned-killed", 1],
  ["0.2", "unversioned-held", 0, { sh: `touch never; ${COMMIT}` }],
].map(([release, name, sprints, person]) => ({ release, name, sprints, ...person }));

it.each(NIGHTS)("the night $name of release $release goes on to DONE", ({ release, name, sprints, ...person }) => {
  const { stored, events, answers } = PROJECTS.find((one) => one.release === release && one.name === name);
  const folder = restored(stored);
  const succeeds = (command) => expect(folder.ask(words(command)), command).toMatchObject({ status: 0 });
  if (person.sh) folder.sh(person.sh);
  for (const command of person.commands ?? []) succeeds(command);
  if (person.last) {
    expect(folder.ask(["run"]).json[0].step.cause).toBe("needs-review");
    succeeds(person.last);
  }
  const [{ step }] = folder.ask(["run"]).json;
  expect(step).toMatchObject({ action: "DONE" });

  // What a clone holds: every old line as it was, and then today's.
  const lines = folder.sh(`git show HEAD:${LEDGER}`);
  expect(lines.startsWith(ledgerIn(stored))).toBe(true);
  const added = lines
    .trimEnd()
    .split("\n")
    .slice(events.length)
    .map((line) => JSON.parse(line));
  expect(added.filter(({ v }) => v !== 3)).toEqual([]);
  const skipped = new Set(added.filter(({ data }) => data.outcome === "skipped").map(({ data }) => data.sprint));
  expect(added.filter(({ type, id }) => type === "plan.created" && !skipped.has(id))).toHaveLength(sprints);
  expect(folder.ask(["audit", "--recheck"])).toMatchObject({
    status: 0,
    json: [{ replayed: added.length, notReplayed: auditIn(answers).json[0].replayed }],
  });
  // Work that the old run had not landed, which was paid for.
  if (name === "interrupted" && release === "0.2") folder.sh("git cat-file -e HEAD:half");
  if (name.endsWith("killed") && stored.files.half) expect(folder.read("half")).toBe("half\n");
  if (name === "killed-measuring") expect(folder.ask(["status"]).json[0].spent.usd).toBe(0.5);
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

it.each(EARLIER)("release %s stops with `upgrade` at a line of today's, and mends nothing", (release) => {
  const folder = restored(golden(`${RELEASES[release].goldens}/projects/interrupted.json`).stored);
  expect(folder.ask(["assess"]).status).toBe(0);
  const ledger = folder.read(LEDGER);
  for (const command of ["run", "repair"])
    expect(folder.sh(`'${process.execPath}' '${releaseCli(release)}' ${command} --json || true`)).toContain(
      '"upgrade"',
    );
  expect(folder.read(LEDGER)).toBe(ledger);
});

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
