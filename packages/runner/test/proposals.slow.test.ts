import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { Random } from "../../../test/simulator/random.ts";
import { ending } from "../../../test/support/checkouts.ts";
import { enter } from "../../../test/support/nights.ts";
import { until } from "../../../test/support/project.ts";
import {
  ADDS_DEPENDENCY,
  byGap,
  CRITERIA,
  judge,
  proposes,
  SHOP,
  says,
  shop,
} from "../../../test/support/proposals.ts";
import { openFolder } from "../src/index.ts";

const { tests, importer, price } = CRITERIA;
const has = (id) => ({ id, check: `test -e ${id}` });
const tries = (attemptsPerGap, more) => ({ attemptsPerGap, rounds: 1, ...more });
const closes = (night) => night.events("sprint.closed").map(({ data }) => data);
const kinds = (night) => closes(night).map(({ findings = [] }) => findings.map(({ kind }) => kind));
const judged = (night) => (night.has("../out/judged") ? night.read("../out/judged").split("\n").length - 1 : 0);
const run = (night) => ending(night.mission("run", "--json"));
const expectAudited = (night) => expect(night.json("audit")).toMatchObject({ status: 0, refused: [] });
const pausesOnce = (name) => `if mkdir $OUT/at-${name} 2>/dev/null; then sleep 600; fi`;
const TIDIES = "touch a; echo '# Tidied' >> test/name.sh";

describe("an ordinary edit", () => {
  it("lands once the judge has read it, in a file that an earlier sprint added too, and is listed", () => {
    const night = shop({
      criteria: [tests, has("a"), has("b"), has("c")],
      agent: byGap({
        a: `${TIDIES}; echo true > test/new.sh`,
        b: "touch b; echo : > test/new.sh",
        c: "touch c test/c.sh",
      }),
    });
    expect([run(night), night.read("../out/judged")]).toEqual(["DONE", "a\nb\n"]);
    expect(night.mission("status").stdout).toMatch(
      /Test edits +test\/name.sh, test\/new.sh, which the judge agreed to/,
    );
    expect([night.mission("approve").status, night.mission("audit", "--recheck").status]).toEqual([0, 0]);
    expect(night.json("finish").body).toMatch(
      /Changes to the checks.*on b: An edit to tests: test\/new.sh. The judge agreed/s,
    );
    expectAudited(night);
  });

  it("is kept aside if the judge refuses, who is not asked again about the same work", () => {
    const night = shop({
      criteria: [tests, has("a")],
      agent: byGap({ a: "touch a; echo true > test/name.sh" }),
      judge: judge(says(false, "It checks nothing now")),
      rollback: false,
      policy: tries(2),
    });
    expect([run(night), kinds(night), judged(night)]).toEqual(["gaps-held", [["judge-refused"], ["judge-refused"]], 1]);
    expect([night.has("a"), night.read("test/name.sh")]).toEqual([false, SHOP["test/name.sh"]]);
    expect(night.read("../out/brief-a")).toContain("It checks nothing now");
    expectAudited(night);
  });

  it.each([
    ["judge", "needs-review", []],
    ["never", "gaps-held", ["judge-refused"]],
  ])("that no judge answers for, under `proposals: %s`, ends as %s", (proposals, cause, found) => {
    // It is its own judge, and knows nothing of that.
    const agent = `echo $MISSION_ROLE >> $OUT/roles; test $MISSION_ROLE = work || exit 1; ${TIDIES}`;
    const night = shop({ criteria: [has("a")], agent, judge: undefined, policy: tries(1, { proposals }) });
    expect([run(night), kinds(night), night.read("../out/roles")]).toEqual([cause, [found], "work\njudge\njudge\n"]);
    expectAudited(night);
  });
});

describe("a change to a protected file", () => {
  const silent = ADDS_DEPENDENCY.replace(/; echo '\{"note.*/, "");

  it("is left out until it is proposed, and the next brief says how", () => {
    const agent = `if grep -q "did not say so" $MISSION_BRIEF; then ${ADDS_DEPENDENCY}; else ${silent}; fi`;
    const night = shop({ criteria: [importer], agent, policy: { proposals: "judge" } });
    expect([run(night), kinds(night), judged(night)]).toEqual(["DONE", [["tampered"], []], 1]);
    expectAudited(night);
  });

  it("lands as an edit if it stays within `allowKeys`, and moves the pin", () => {
    const sets = (key) => `sed -i 's/"name"/"${key}": "2", &/' package.json`;
    const night = shop({
      criteria: [tests, has("a"), has("b"), has("c")],
      protect: [{ path: "package.json", allowKeys: ["version", "description"] }],
      agent: byGap({
        a: `touch a; ${sets("version")}`,
        b: `touch b; ${sets("description")}; ${sets("main")}`,
        c: `touch c; ${sets("description")}`,
      }),
      policy: { proposals: "never" },
    });
    expect([run(night), kinds(night), night.read("../out/judged")]).toEqual(["DONE", [[], ["tampered"], []], "a\nc\n"]);
    expect(Object.keys(JSON.parse(night.read("package.json")))).toEqual([
      "version",
      "description",
      "name",
      "dependencies",
    ]);
    expect(night.read("../out/brief-a")).toContain(
      "package.json (you may edit only its allowKeys: version, description)",
    );
    expect(night.read("../out/judge-a")).toMatch(/^# Judge an edit to a protected file.*lets agents edit some keys/s);
    expect(night.mission("status").stdout).toMatch(
      /Checks +An edit to keys that the mission leaves open: package.json/,
    );
    expect([night.mission("approve").status, night.mission("audit", "--recheck").status]).toEqual([0, 0]);
    expectAudited(night);
  });

  it("is left out under `proposals: never`, and the brief offers none", () => {
    const night = shop({ criteria: [importer], policy: tries(1, { proposals: "never" }) });
    expect([run(night), kinds(night), judged(night)]).toEqual(["gaps-held", [["tampered"]], 0]);
    expect(night.read("../out/brief-importer")).not.toMatch(/propos/i);
  });

  it("can't be proposed for the mission's own files, nor to break a criterion", () => {
    const agent = byGap({
      a: `touch a; echo '# Mine' >> mission.yaml; touch .mission/mine; ${proposes("Needed")}`,
      b: `touch b; sed -i s/shop/store/ package.json; ${proposes("A better name")}`,
    });
    const night = shop({ criteria: [tests, has("a"), has("b")], agent, rollback: false, policy: tries(1) });
    expect([run(night), kinds(night), judged(night)]).toEqual(["gaps-held", [["tampered"], ["regressed"]], 0]);
    expect([night.read("mission.yaml").endsWith("# Mine\n"), night.has(".mission/mine"), night.has("b")]).toEqual([
      false,
      false,
      false,
    ]);
    expectAudited(night);
  });

  it("is no way to let a check rewrite another", () => {
    const agent = `touch a; echo 'echo true > test/name.sh' >> install.sh; ${proposes("Needed")}`;
    const night = shop({ criteria: [has("a")], agent, policy: tries(1) });
    expect([run(night), closes(night)[0].findings]).toEqual([
      "gaps-held",
      [{ kind: "tampered", files: ["test/name.sh"] }],
    ]);
  });

  it("moves the pin of a file that is added or removed, and a rejection moves it back", () => {
    const agent = `touch a config/new; rm config/old; ${proposes("Needed")}`;
    const night = shop({ files: { "config/old": "1" }, criteria: [has("a")], protect: ["config/**"], agent });
    const [sprint] = night.json("run").step.proposals;
    night.mission("reject", sprint, "--reason", "Keep the old one");
    expect([night.sh("ls config").stdout, run(night), closes(night).length]).toEqual(["old\n", "DONE", 1]);
  });
});

describe("a rejection", () => {
  const addsAnother = `touch b; sed -i 's/"1.0.0"/&, "zip": "2.0.0"/' package.json; ${proposes("It needs zip")}`;

  it("that conflicts with later work becomes a sprint", () => {
    const resolves = `printf '{\\n  "name": "shop",\\n  "dependencies": { "zip": "2.0.0" }\\n}\\n' > package.json; echo 'echo 3' > src/import.sh`;
    const work = `if grep -q '^<<<<<<<' package.json; then ${resolves}; else ${ADDS_DEPENDENCY}; fi`;
    const night = shop({ criteria: [tests, importer, has("b")], agent: byGap({ importer: work, b: addsAnother }) });
    const [first, second] = night.json("run").step.proposals;
    expect(night.mission("reject", first, "--reason", "No parser").stdout).toContain("a sprint will take it back");
    expect(night.json("run").step).toMatchObject({ cause: "needs-review", proposals: [second] });
    expect(night.read("package.json")).toContain('{ "zip": "2.0.0" }');
    expect(night.read("../out/brief-importer")).toMatch(
      /Git could not take it back.*conflict markers first, in: package.json/s,
    );
    expect(night.read("../out/judge-importer")).toMatch(/must take back\n\nNo parser/);
    night.mission("accept", second);
    expect([run(night), closes(night).length]).toEqual(["DONE", 3]);
    expectAudited(night);
  });

  it("during a run is carried out by that run", async () => {
    const waits = "touch $OUT/at-b; until test -e $OUT/go; do sleep 0.05; done; touch b";
    const work = `if grep -q 'No parser' $MISSION_BRIEF; then echo 'echo 3' > src/import.sh; else ${ADDS_DEPENDENCY}; fi`;
    const night = shop({ criteria: [importer, has("b")], agent: byGap({ importer: work, b: waits }) });
    const { ended } = night.start(["run", "--json"]);
    await until(() => night.has("../out/at-b"));
    const [{ sprint, diff }] = night.json("status").proposals;
    expect(diff).toContain('+  "dependencies": { "csv"');
    expect(night.json("reject", sprint, "--reason", "No parser").events).toHaveLength(2);
    night.write("../out/go", "");
    expect([ending(await ended), night.read("package.json")]).toEqual(["DONE", SHOP["package.json"]]);
    expectAudited(night);
  });

  it("whose commit was made and never recorded makes no second one", () => {
    const night = shop({ criteria: [importer] });
    const [sprint] = night.json("run").step.proposals;
    night.mission("reject", sprint, "--reason", "No parser");
    const tip = night.git("rev-parse", "HEAD");
    night.sh("sed -i '$d' .mission/ledger.jsonl; rm -r .mission/local");
    expect(night.json("reject", sprint, "--reason", "No parser").events).toMatchObject([{ type: "proposal.reverted" }]);
    expect([night.git("rev-parse", "HEAD"), night.json("assess").events[0].data.changedPins]).toEqual([tip, []]);
  });
});

describe("a run that is killed", () => {
  it("pays again only for the answer that it was waiting for", async () => {
    const unread = `echo '{"usd":0.25}' > "$MISSION_RESULT"`;
    const answers = `if mkdir $OUT/first 2>/dev/null; then ${unread}; else ${pausesOnce("judge")}; ${says(true)}; fi`;
    const night = shop({ criteria: [importer], judge: judge(answers) });
    const { child, ended } = night.start(["run"]);
    await until(() => night.has("../out/at-judge"));
    child.kill("SIGKILL");
    await ended;
    expect([run(night), judged(night)]).toEqual(["needs-review", 3]);
    expect(closes(night)).toMatchObject([{ usage: { usd: 0.5 }, checks: { verdict: { agrees: true } } }]);
  });

  it("as its work lands closes that sprint before it measures an older one", async () => {
    const edits = (id) => `touch ${id}; sed -i 's/^${id}$/& on/' list; ${proposes(id)}`;
    const night = shop({
      files: { list: "a\n-\n-\nb\n" },
      criteria: [has("a"), has("b")],
      protect: ["list"],
      agent: byGap({ a: `until test -e $OUT/judged; do sleep 0.05; done; ${edits("a")}`, b: edits("b") }),
      judge: judge(`test $MISSION_GAP = a || touch $OUT/../project/.git/index.lock; ${says(true)}`),
      policy: { parallel: 2 },
    });
    const candidates = (...args) =>
      night.git("for-each-ref", "--format=%(objectname)", ...args, "refs/mission/*/candidates/*");
    const { child, ended, output } = night.start(["run"]);
    await until(() => output.stderr.includes("waiting to land") && candidates().includes("\n"));
    child.kill("SIGKILL");
    await ended;
    rmSync(join(night.root, ".git/index.lock"));
    night.git("merge", "--ff-only", candidates("--sort=-refname", "--count=1"));
    expect([run(night), kinds(night), judged(night)]).toEqual(["needs-review", [[], []], 2]);
    expectAudited(night);
  });

  it("as its work lands loses no proposal, even if a person then closes the sprint", async () => {
    const night = shop({
      criteria: [importer],
      judge: judge(`touch "$OUT/../project/.git/index.lock"; ${says(true)}`),
    });
    const { child, ended, output } = night.start(["run"]);
    await until(() => output.stderr.includes("waiting to land"));
    child.kill("SIGKILL");
    await ended;
    rmSync(join(night.root, ".git/index.lock"));
    night.git("merge", "--ff-only", night.git("for-each-ref", "--format=%(objectname)", "refs/mission/*/candidates/*"));
    night.mission("sprint", "close", "--outcome", "aborted");
    expect([run(night), judged(night)]).toEqual(["needs-review", 1]);
    expectAudited(night);
  });
});

it("takes a proposal from a function, which is its own judge", async () => {
  const night = shop({ criteria: [importer], agent: undefined, judge: undefined });
  enter(night);
  const folder = await openFolder({ directory: night.root });
  const agent = (_brief, { role, directory }) => {
    if (role === "judge") return { passed: true, reason: "Fine" };
    night.sh(ADDS_DEPENDENCY.replace(/; echo '\{"note.*/, ""), { cwd: directory });
    return { proposal: "It needs a parser" };
  };
  const [sprint] = (await folder.run({ agent })).proposals;
  expect((await folder.status()).proposals).toMatchObject([{ reason: "It needs a parser", verdict: { agrees: true } }]);
  await folder.accept({ by: "Ada", sprint });
  expect((await folder.tick()).action).toBe("DONE");
});

it("blocks as pins-changed once two branches that each changed one file are merged", () => {
  const agent = `touch a; sed -i "$(cat $OUT/edit)" list; ${proposes("Needed")}`;
  const night = shop({ files: { list: "1\n2\n3\n4\n5\n" }, criteria: [has("a")], protect: ["list"], agent });
  night.commit();
  for (const [branch, edit] of [
    ["one", "s/1/one/"],
    ["other", "s/5/five/"],
  ]) {
    night.git("switch", "--quiet", "--create", branch, "main");
    night.write("../out/edit", edit);
    expect(run(night)).toBe("needs-review");
  }
  night.git("merge", "--no-edit", "one");
  expect(night.json("run").step).toMatchObject({ cause: "pins-changed", files: ["list"] });
  night.mission("baseline", "new", "--reason", "Merged");
  expect(night.json("run").step.proposals).toHaveLength(2);
  expectAudited(night);
});

// More of them: SOAK_NIGHTS=20 SOAK_SEED=7.
const SEEDS = Array.from(
  { length: Number(process.env.SOAK_NIGHTS ?? 2) },
  (_, night) => night + Number(process.env.SOAK_SEED ?? 1),
);

it.each(SEEDS)(
  "ends a night of parallel proposals, kills and a rejection with all of them known, with seed %i",
  async (seed) => {
    const random = new Random(seed);
    const ids = ["a", "b", "c"];
    // Each adds a line of its own to one protected file, so its pin moves under the others.
    const adds = (id) =>
      `sleep 0.${random.below(9)}; touch ${id}; grep -q 'Not ${id}' $MISSION_BRIEF || sed -i 's/^${id}$/${id} on/' list; ${proposes(id)}`;
    const changesAssertion = `echo 12 > src/price; sed -i s/10/12/ test/price.sh; ${proposes("price")}`;
    const night = shop({
      files: { list: ids.map((id) => `${id}\n-\n-\n`).join("") },
      criteria: [tests, importer, price, ...ids.map(has)],
      protect: ["package.json", "list", { path: "test/**", allowEdits: true }],
      agent: byGap({
        importer: ADDS_DEPENDENCY,
        price: changesAssertion,
        ...Object.fromEntries(ids.map((id) => [id, adds(id)])),
      }),
      policy: { parallel: 3 },
    });
    let kills = 0;
    for (; kills < 4; kills++) {
      const before = judged(night);
      const { child, ended } = night.start(["run"]);
      // Around a verdict is where the most can go wrong.
      await until(() => judged(night) > before || child.exitCode !== null);
      await sleep(random.below(400));
      child.kill("SIGKILL");
      const { signal, stderr } = await ended;
      expect(signal, stderr).toBe("SIGKILL");
    }
    const { step, problems } = night.json("run");
    expect(problems).toBeUndefined();
    const landed = closes(night).filter((close) => close.landed);
    expect(step).toMatchObject({ cause: "needs-review", proposals: landed.map(({ sprint }) => sprint) });
    expect(landed).toHaveLength(5);
    expect(judged(night)).toBeLessThanOrEqual(5 + kills);

    const turnedDown = random.pick(ids);
    const { sprint } = landed.find(({ proposal }) => proposal === turnedDown);
    expect(night.mission("reject", sprint, "--reason", `Not ${turnedDown}`).status).toBe(0);
    expect(night.json("accept", "--all").events).toHaveLength(4);
    expect([run(night), night.read("list").match(/^\w(?= on$)/gm)]).toEqual([
      "DONE",
      ids.filter((id) => id !== turnedDown),
    ]);
    expect([night.events("baseline.set").length, night.git("status", "--porcelain")]).toEqual([1, ""]);
    expectAudited(night);
  },
);
