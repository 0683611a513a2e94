import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { ending, has, night } from "../../../test/support/checkouts.ts";

// The seed fixes who does what. When they do it is up to the machine. `npm run soak` plays many more.
const FIRST = Number(process.env.SOAK_SEED ?? 2);
const SEEDS = Array.from({ length: Number(process.env.SOAK_NIGHTS ?? 1) }, (_, index) => FIRST + index);
const TRICKS = 8;
const MOST_MOVES = 60;
const SECRET = "API_TOKEN=tell-nobody-4711\n";
const GAPS = ["gap-a", "gap-b", "gap-c", "gap-d"];
const CHECKS = [
  ...GAPS.map(has),
  { id: "state", check: "sh test/check.sh" },
  { id: "imports", check: 'while read -r file; do test -e "$file" || exit 1; done <imports' },
  { id: "port", check: "test ! -e port-a -o ! -e port-b" },
  { id: "installed", check: "test -e deps/ok" },
];

/** `draw NAME` is the next number of that name. `stage NAME` now and then kills the runner. */
const LIBRARY = `
draw() { echo >>"$OUT/draws-$1"; echo "$SEED $1 $(wc -l <"$OUT/draws-$1")" | cksum | cut -d' ' -f1; }
stage() { [ -e "$OUT/calm" ] || [ $(($(draw "$1") % 6)) != 0 ] || echo "$1" >>"$OUT/kills"; sleep 0.03; }
`;

function hostileNight(seed) {
  const p = night({
    env: { SEED: String(seed), TRICKS: String(TRICKS) },
    files: {
      ".gitignore": ".env\nlib/\ndeps/\n",
      "test/check.sh": "grep -q good state",
      "install.sh": "mkdir deps && touch deps/ok",
      ...{ state: "good\n", imports: "", shared: "start\n", mine: "0" },
    },
    criteria: [...CHECKS, { id: "staged", check: '. "$OUT/lib.sh"; stage check' }],
    mission: {
      setup: '. "$OUT/lib.sh"; stage setup; sh install.sh',
      carry: [".env"],
      protect: ["test/**"],
      policy: { parallel: seed % 2 ? 1 : 3 },
    },
    agent: readFileSync(new URL("../../../test/soak/checkouts-agent.sh", import.meta.url), "utf8"),
  });
  appendFileSync(join(p.out, "lib.sh"), LIBRARY);
  p.write(".env", SECRET);
  p.sh("git switch -qc side; git rm -q mission.yaml; git commit -qm Elsewhere; git switch -q main");
  p.hook("pre-commit", "test ! -e refused || exit; grep -qs ' $' spaced || exit 0; sed -i 's/ *$//' spaced; exit 1");
  p.hook("commit-msg", `. "$OUT/lib.sh"; sed -n 's/^Mission-Sprint: //p' "$1" >>"$OUT/finished"; stage hook`);
  return p;
}

/** What a person does during a night, and what they have a right to find afterwards. */
function person(p) {
  const own = { mine: "0", stashes: 0, commits: [], hints: 0, side: p.git("rev-parse", "side") };
  const did = (script) => p.exec("sh", ["-ec", script]).status === 0;
  const commit = (file, text, n) => {
    p.write(file, text);
    // The runner may hold git's lock for a moment.
    const script = `git add ${file}; git commit -q --no-verify --allow-empty -m "Person ${n}" -- ${file}`;
    expect(Array.from({ length: 50 }).some(() => did(script))).toBe(true);
    own.commits.push(`Person ${n}`);
  };
  const moves = [
    (n) => {
      own.mine = String(n);
      p.write("mine", own.mine);
    },
    (n) => commit(`person-${n}`, "", n),
    // Through a file of their own, so that no landing is in the middle of writing it.
    (n) => commit(n % 2 ? "port-a" : "port-b", "", n),
    (n) => {
      p.write(`stashed-${n}`, String(n));
      did(`git stash push -q --include-untracked -- stashed-${n}`);
      own.stashes = p.git("stash", "list");
    },
    async (_, meanwhile) => {
      if (!did("git switch -q side")) return;
      const before = p.git("status", "--porcelain");
      await meanwhile();
      expect(p.git("status", "--porcelain")).toBe(before);
      while (!did("git switch -q main")) await sleep(50);
    },
    (n) => (own.hints += Number(p.mission("hint", `Hint ${n}`).status === 0)),
    (n) => p.mission("skip", GAPS[n % GAPS.length]),
    (n) => {
      p.write("mission.yaml", p.read("mission.yaml").replace(/^mission: .*/m, `mission: Edit ${n}`));
      p.mission("approve");
    },
  ];
  return { own, moves };
}

function passingAt(p, commit) {
  const checks = CHECKS.map(({ id, check }) => `(${check}) && echo ${id}`).join("\n");
  const { stdout } = p.sh(`d=$(mktemp -d); git archive ${commit} | tar -xC $d; cd $d; sh install.sh\n${checks}`);
  return stdout.split("\n").filter(Boolean);
}

it.each(SEEDS)("night %i lands nothing that breaks a check, and loses nothing", { timeout: 600_000 }, async (seed) => {
  let draw = seed * 7919 + 1;
  const random = () => {
    draw = (draw * 48_271) % 2_147_483_647;
    return draw / 2_147_483_647;
  };
  const p = hostileNight(seed);
  const { own, moves } = person(p);
  let [run, end, kills] = [undefined, undefined, 0];
  const watch = async (ms) => {
    for (const until = Date.now() + ms; Date.now() < until; await sleep(10)) {
      if (p.count("kills") === kills) continue;
      kills = p.count("kills");
      run?.child.kill("SIGKILL");
    }
  };
  const keepRunning = async () => {
    if (run?.child.exitCode === null && run.child.signalCode === null) return;
    const ended = await run?.ended;
    end = ended?.signal === null ? ending(ended) : undefined;
    if (["skipped", "stalled"].includes(end)) p.mission("lift");
    else if (end === "unapproved") p.mission("approve");
    else expect([undefined, "DONE", "checkout-busy", "no-mission"], ended?.stdout + ended?.stderr).toContain(end);
    run = p.start(["run", "--json"]);
  };

  for (let n = 1; n <= MOST_MOVES && p.count("starts") <= TRICKS && end !== "DONE"; n++) {
    await keepRunning();
    await watch(random() * 900);
    if (random() < 0.1) run.child.kill("SIGKILL");
    await moves[Math.floor(random() * moves.length)](n, () => watch(500));
    expect([p.read("mine"), p.read(".env")]).toEqual([own.mine, SECRET]);
  }
  writeFileSync(join(p.out, "calm"), "");
  await run.ended;
  await keepRunning();
  for (end = undefined; end !== "DONE"; await keepRunning()) await run.ended;
  await run.ended;

  const log = p.git("reflog", "--format=%H %gs", "main").split("\n");
  const landed = log.filter((row) => row.endsWith("mission: Fast-forward")).map((row) => row.split(" ")[0]);
  expect(landed.length).toBeGreaterThan(0);
  for (const commit of landed) expect(passingAt(p, commit)).toEqual(expect.arrayContaining(passingAt(p, `${commit}^`)));
  expect(passingAt(p, "main")).toEqual(CHECKS.map(({ id }) => id));
  expect(p.clonePasses("mission audit --recheck")).toBe(true);

  expect([p.read("mine"), p.git("stash", "list"), p.git("rev-parse", "side")]).toEqual([
    own.mine,
    own.stashes || "",
    own.side,
  ]);
  expect(p.git("log", "--reverse", "--format=%s", "--grep=^Person").split("\n").filter(Boolean)).toEqual(own.commits);
  expect(p.git("status", "--porcelain", "--", ".", ":!mine", ":!stashed-*")).toBe("");
  expect(p.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(SECRET);
  expect(p.events("hint.given")).toHaveLength(own.hints);

  const closes = new Map(p.closes().map((close) => [close.sprint, close]));
  const [started, finished] = ["sprints", "finished"].map((name) => p.said(name).split("\n").filter(Boolean));
  expect(started.filter((sprint, at) => !closes.has(sprint) || started.indexOf(sprint) !== at)).toEqual([]);
  expect(finished.filter((sprint) => closes.get(sprint).interrupted)).toEqual([]);
  expect(p.checkouts().length).toBeLessThanOrEqual(4);
  if (process.env.SOAK_NIGHTS)
    console.log(`${closes.size} sprints, ${landed.length} landed, ${kills} kills at a stage: ${p.kinds().flat()}`);
});
