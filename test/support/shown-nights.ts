import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { night } from "./checkouts.ts";

// Nights for the views to show. The agent and the judge are scripts; git, the checks and the run are real.

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");

const FILES = {
  "src/types.ts": lines(12, (n) => `export let field${n}: any;`),
  "src/dates.ts": "export const zone = 'local';\n",
  "src/locales.ts": lines(180, (n) => `export const locale${n} = {};`),
  "src/import.ts": "export const separators = [','];\n",
  "test/run.sh": `grep -q UTC src/dates.ts || { echo "FAIL dates: expected 2027-01-04, got 2027-01-03"; exit 1; }\n`,
  "typecheck.sh": `awk '/: any/ { print FILENAME ":" NR ": any is not allowed"; found = 1 } END { exit found }' src/types.ts\n`,
  "build.sh": "! grep -q BROKEN src/locales.ts\n",
};

const CRITERIA = {
  build: { id: "build", check: "sh build.sh" },
  tests: { id: "tests", title: "The unit tests pass", check: "sh test/run.sh" },
  types: { id: "type-errors", measure: "sh typecheck.sh", count: ": any", target: "== 0" },
  bundle: {
    id: "bundle-kb",
    description: "The main bundle, which a first visit has to download.",
    measure: "wc -l < src/locales.ts",
    target: "<= 80",
  },
  semicolons: { id: "semicolons", judge: "The importer accepts semicolons and says which separator it found." },
};

/** `$TRY` counts the starts on this gap. `$PACE` slows the work, for a picture in which sprints take time. */
const WORK = `
TRY=$(grep -c "^$MISSION_GAP$" "$OUT/starts")
say() { printf '{"usd":%s,"tokens":%s000,"note":"%s"%s}' "0.$2" "$2" "$1" "$3" >"$MISSION_RESULT"; }
edit() { sed "$1" "$2" >"$2.new" && mv "$2.new" "$2"; }
echo "Reading the brief"; echo "Working on $MISSION_GAP"; sleep $(( \${PACE:-0} * (2 + (N * 7) % 5) ))
fix() { case $MISSION_GAP in
  tests) edit s/local/UTC/ src/dates.ts; say "Parse dates in UTC" 34 ;;
  type-errors) edit "1,$((TRY * 4))s/any/string/" src/types.ts; say "Give four more fields a type" 21 ;;
  bundle-kb) edit '/BROKEN/d;1,60d' src/locales.ts; say "Drop the unused locales" 27 ;;
  semicolons) edit "s/','/',', ';'/" src/import.ts; say "Accept semicolons in the importer" 52 ;;
esac; }
`;

const JUDGE = `grep -q "';'" src/import.ts && yes=true || yes=false
printf '{"passed":%s,"reason":"src/import.ts lists the semicolon among its separators.","usd":0.04}' $yes >"$MISSION_RESULT"`;

function shown({ agent, criteria, mission, ...options }) {
  const p = night({
    files: FILES,
    criteria: criteria.map((name) => CRITERIA[name]),
    agent: `${WORK}${agent}`,
    mission: {
      mission: "Strict types, a smaller bundle, and an importer that reads semicolons",
      protect: ["test/**"],
      budget: { sprints: 40, usd: 20 },
      ...(criteria.includes("semicolons") && { judge: 'sh "$OUT/judge.sh"' }),
      ...mission,
    },
    ...options,
  });
  writeFileSync(join(p.out, "judge.sh"), JUDGE);
  return p;
}

const ALL = Object.keys(CRITERIA);

export const neverRun = (options) => shown({ criteria: ALL, agent: "fix", ...options });

/** Met, though one sprint broke the build and did not land. */
export function met(options) {
  const agent = `fix; if [ $MISSION_GAP$TRY = bundle-kb1 ]; then echo BROKEN >>src/locales.ts; fi`;
  const p = shown({ criteria: ALL, agent, ...options });
  return Object.assign(p, { ran: p.mission("run") });
}

/** It needed a new dependency and a changed assertion, and tidied a test on the way. */
export function proposing(options) {
  const agent = `case $MISSION_GAP in
    semicolons) edit 's/"zod": "4.1.0"/"csv-parse": "6.1.0",\\n    &/' package.json; fix
      say "Accept semicolons in the importer" 52 ',"proposal":"Quoted fields can hold either separator, and csv-parse handles that."' ;;
    tests) edit 's/grep -q UTC/grep -q local/' test/run.sh
      say "Expect local dates" 34 ',"proposal":"The test expects UTC, and the export is in local time."' ;;
    *) fix; echo "# Run with sh." >>test/helper.sh ;;
  esac`;
  const manifest = `${JSON.stringify({ name: "shop", dependencies: { zod: "4.1.0" } }, undefined, 2)}\n`;
  const p = shown({
    files: { ...FILES, "package.json": manifest, "test/helper.sh": "set -e\n" },
    criteria: ["build", "semicolons", "tests", "bundle"],
    agent,
    mission: { protect: ["package.json", { path: "test/**", allowEdits: true }] },
    ...options,
  });
  return Object.assign(p, { ran: p.mission("run") });
}

/** One gap has its test gutted and then a question, and another never moves. */
export function stalled(options) {
  const agent = `case $MISSION_GAP$TRY in
    tests1) echo true >test/run.sh; say "Make the test pass" 12 ;;
    tests*) say "The dates are ambiguous" 18 ',"question":"Are the dates in the export UTC, or local time?"' ;;
    bundle-kb1) fix ;;
    *) say "What is left is the chart library" 15 ;;
  esac`;
  const p = shown({ criteria: ["build", "tests", "bundle"], agent, mission: { policy: { patience: 3 } }, ...options });
  p.mission("hint", "Leave the English locales alone.", "--gap", "bundle-kb");
  return Object.assign(p, { ran: p.mission("run") });
}

/** A run with three agents at work, each on its first try, until `release` is called. */
export async function parallel(options) {
  const agent = `if [ $TRY = 1 ]; then pause $MISSION_GAP; fi; fix`;
  const criteria = ["build", "tests", "types", "bundle"];
  const p = shown({ criteria, agent, mission: { policy: { parallel: 3 } }, ...options });
  const gaps = ["tests", "type-errors", "bundle-kb"];
  const running = p.start(["run"]);
  for (const gap of gaps) await p.reached(gap);
  return Object.assign(p, { running, gaps, release: () => gaps.forEach(p.resume) });
}

/** SIGKILL, in the middle of the second sprint. */
export async function killed(options) {
  const agent = `if [ $N = 2 ]; then pause work; exit; fi; fix`;
  const p = shown({ criteria: ["build", "tests", "types"], agent, ...options });
  const { child, ended } = p.start(["run"]);
  await p.reached("work");
  child.kill("SIGKILL");
  p.resume("work");
  await ended;
  return p;
}
