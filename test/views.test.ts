import { readFileSync } from "node:fs";
import { toCheckedJson } from "@mission-ledger/system/local-folder";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { project, until } from "./support/project.ts";

const AGENT = `
size=$(cat size)
case $MISSION_GAP in
  tests) touch tests.ok; note="Fixed the date parser." ;;
  *) if [ $size -gt 100 ]; then echo $((size - 40)) > size; note="Dropped the unused locales."
     else note="What is left is the chart library."; fi ;;
esac
echo "{\\"note\\":\\"$note\\",\\"usd\\":0.25,\\"tokens\\":31000}" > $MISSION_RESULT
`;
const MISSION = {
  mission: "A smaller bundle, with the tests passing",
  criteria: [
    { id: "tests", check: "test -f tests.ok" },
    { id: "bundle-kb", measure: "cat size", target: "<= 80" },
  ],
  protect: [{ path: "test/**", allowNew: true }],
  agent: "sh agent.sh",
  budget: { sprints: 20, usd: 5 },
  policy: { attemptsPerGap: 2, rounds: 1 },
};
const FILES = { "agent.sh": AGENT, size: "180\n", "test/a.js": "" };
const NOW = ["--now", "2027-01-04T22:00:00Z"];

it("tells of a night, as its transcript and the docs show", async () => {
  const env = { MISSION_ID_SEED: "views", GIT_AUTHOR_DATE: NOW[1], GIT_COMMITTER_DATE: NOW[1] };
  const night = project({ mission: stringify(MISSION), files: FILES, env, approve: false });
  night.mission("approve", "--by", "Ada", ...NOW);
  night.write("test/new.js", "");
  night.git("add", "test");
  night.git("commit", "--quiet", "--message", "Add a test");
  expect(night.mission("run", ...NOW).status).toBe(2);

  const shown = [];
  const show = (line) => {
    const { stdout, stderr, status } = night.mission(...line.split(" "), ...NOW);
    shown.push(`$ mission ${line}\n${stdout}${stderr}${status === 0 ? "" : `[exit ${status}]\n`}`);
  };
  const [goal, sprint] = ["goal.derived", "plan.created"].map((type) => night.events(type)[0].id.slice(-6));
  for (const line of [
    "status",
    "status --at 13",
    "status --at noon",
    "log",
    "log --type sprint.closed,goal --since 18",
  ])
    show(line);
  for (const line of [`log --goal ${goal} --type state`, "log --type sprint.close", "why", "why bundle-kb"]) show(line);
  for (const line of [
    `why ${sprint.toLowerCase()}`,
    "why nothing",
    "report --format md",
    "report --out mission.yaml",
    "audit",
  ])
    show(line);
  const ledger = night.read(".mission/ledger.jsonl");
  show("audit --recheck");
  night.sh("git rm -q tests.ok; git commit -qm Break");
  show("audit --recheck");
  expect(night.read(".mission/ledger.jsonl")).toBe(ledger);
  await expect(shown.join("\n")).toMatchFileSnapshot("transcripts/views.txt");

  const docs = readFileSync(new URL("../docs/reference/audit.md", import.meta.url), "utf8");
  const blocks = Array.from(docs.matchAll(/```console\n(.*?)```/gs), ([, block]) => block);
  expect(blocks.length).toBeGreaterThan(0);
  for (const block of blocks) expect(shown).toContain(block);
});

it("rechecks only the commands in mission.yaml, and no changed protected file", () => {
  const night = project({ mission: MISSION, files: FILES });
  night.mission("assess");
  night.write("test/a.js", "gutted");
  expect(night.json("audit", "--recheck")).toMatchObject({ status: 2, problems: [{ code: "pins-changed" }] });
  night.writeMission({ ...MISSION, criteria: [{ id: "tests", check: "touch ran" }] });
  expect(night.json("audit", "--recheck")).toMatchObject({ status: 2, problems: [{ code: "unapproved" }] });
  expect(night.has("ran")).toBe(false);
});

it("follows the ledger through appends and a rewrite, showing each event once", async () => {
  const night = project({ mission: MISSION, files: FILES, git: false, approve: false });
  night.mission("approve", "--by", "Ada");
  const { output } = night.start(["log", "--follow", "--json"]);
  const types = () =>
    output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line).type);
  night.mission("events", "emit", "x.one");
  await until(() => types().length >= 3);
  night.sh("cd .mission && sort -r ledger.jsonl > sorted && mv sorted ledger.jsonl");
  night.mission("events", "emit", "x.two");
  await until(() => types().length >= 4);
  expect(types()).toEqual(["baseline.set", "mission.approved", "x.one", "x.two"]);
});

it("believes no snapshot that a pull request could bring with it", () => {
  const night = project({ mission: { criteria: [{ id: "tests", check: "test -f ok" }] }, files: { ok: "" } });
  night.mission("assess");
  night.sh("git rm -q ok; git commit -qm Break");
  const path = ".mission/local/ledger.jsonl.snapshot";
  const [, build, text] = /^(\S+) \S+\n(.*)$/s.exec(night.read(path));
  const snapshot = JSON.parse(text);
  expect(snapshot.state.report.results).toEqual([{ criterion: "tests", passed: true }]);
  snapshot.state.report.results[0].passed = false;
  night.write(path, toCheckedJson(snapshot).replace(/^\S+/, build));
  expect(night.json("status").criteria).toMatchObject([{ passed: false }]);
  expect(night.json("audit", "--recheck")).toMatchObject({ status: 2, problems: [{ code: "recheck-failed" }] });
});
