import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

// NIGHTS=300 SEED=7 plays more. A failure prints the night, which replays as it stands.
const PLAY = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.NIGHTS ?? 12), endOnFailure: true };
const TIMEOUT = 10_000 * PLAY.numRuns;

const FILES = {
  ".gitignore": "/.env\ndata/\n*.tmp\n",
  ".env": "TOKEN=hunter2hunter2\n",
  "data/labels": "the only labels\n",
  "src/draft.tmp": "the only draft\n",
  "src/a": "first source\n",
  "src/b": "second source\n",
  notes: "some notes\n",
  kept: "ok\n",
};
const path = fc.constantFrom(
  ".env",
  "data",
  "data/labels",
  "src",
  "src/a",
  "src/draft.tmp",
  "notes",
  "new",
  "new/file",
  "'b é.log'",
);
const place = (to) => `mkdir -p "$(dirname ${to})"`;
/** Each write leaves words that no other does. */
const write = fc
  .tuple(path, fc.constantFrom(">", ">>"))
  .map(([to, how]) => `${place(to)}; echo "UNIQUE " ${how} ${to}`);
const edit = path.map((one) => `sed -i '$a UNIQUE' ${one}`);
const act = fc.oneof(
  write,
  write,
  edit,
  fc.tuple(path, path).map(([from, to]) => `${place(to)}; mv ${from} ${to}`),
  fc.tuple(path, path).map(([from, to]) => `mv ${from} ${to} && sed -i '$a UNIQUE' ${to}`),
  fc.tuple(path, path, fc.constantFrom("-s", "")).map(([from, to, how]) => `ln -f ${how} ${from} ${to}`),
  path.map((one) => `rm -r ${one}`),
  path.map((one) => `echo ${one} >> .gitignore; git rm -rq --cached ${one}`),
  fc.constantFrom("sed -i 1d .gitignore", "rm .gitignore", "git add -A", "git add -A; git commit -qnm Mine"),
  fc.constantFrom(
    "git init -q new; echo UNIQUE > new/file",
    "git update-index --assume-unchanged notes; echo UNIQUE > notes",
  ),
);
const TRIM =
  "git diff --cached -z --name-only --diff-filter=AM | xargs -0r grep -sl ' $' | xargs -rd '\\n' sed -i 's/ *$//'";
const hooks = fc.constantFrom(
  {},
  { "pre-commit": "exit 1" },
  { "pre-commit": "grep -q ok kept" },
  { "commit-msg": '! grep -q revert "$1"' },
  { "pre-commit": `${TRIM}; git diff --quiet` },
  { "pre-commit": TRIM },
);
const acts = fc.array(act, { minLength: 1, maxLength: 5 });
const saves = fc.array(fc.oneof(write, edit), { maxLength: 3 });

/** One sprint. The first check after it makes a person's saves, and the folder is copied as the rollback, or the verdict, finds it. */
function play({ acts, hooks, saves }, { harms, rollback }) {
  let count = 0;
  const lines = (commands, who) => commands.map((one) => one.replaceAll("UNIQUE", () => `${who}${count++}`)).join("\n");
  const copy = "rm -rf $OUT/seen; mkdir $OUT/seen; tar c --exclude=.git --exclude=.mission . | tar x -C $OUT/seen";
  const [once, always] = harms ? [copy, ""] : ["", copy];
  const criteria = [
    { id: "kept", check: "sh $OUT/check 2>/dev/null; grep -q ok kept" },
    { id: "goal", check: "test -f goal" },
  ];
  const repo = project({
    files: FILES,
    mission: { criteria, agent: "sh $OUT/agent", rollback, budget: { sprints: 1 } },
  });
  repo.write(
    "../out/agent",
    `${harms ? "echo bad > kept" : "echo met > goal"}\n${lines(acts, "agent")}\ntouch $OUT/worked`,
  );
  repo.write("../out/check", `if rm $OUT/worked; then :\n${lines(saves, "person")}\n${once}\nfi\n${always}`);
  for (const [name, text] of Object.entries(hooks))
    writeFileSync(join(repo.root, ".git/hooks", name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const { step, problems } = repo.json("run");
  expect(problems).toBeUndefined();
  return { repo, step, seen: contents(join(repo.out, "seen")) };
}

/** The bytes of each file, or where a link points, by path. */
function contents(folder, under = "") {
  const names = readdirSync(join(folder, under)).filter((name) => name !== ".git" && name !== ".mission");
  return new Map(
    names.flatMap((name) => {
      const [path, full] = [join(under, name), join(folder, under, name)];
      if (lstatSync(full).isDirectory()) return [...contents(folder, path)];
      return [[path, lstatSync(full).isSymbolicLink() ? readlinkSync(full) : readFileSync(full, "utf8")]];
    }),
  );
}

const isNamed = (path, names) => names.some((name) => path === name || path.startsWith(name.replace(/\/?$/, "/")));

it("loses nothing in a rollback: what no commit holds is in the folder, or saved and named", {
  timeout: TIMEOUT,
}, () => {
  let savedSome = false;
  const night = fc.property(fc.record({ acts, hooks, saves }), (script) => {
    const { repo, seen } = play(script, { harms: true, rollback: true });
    const { findings } = repo.events("sprint.closed")[0].data;
    expect([findings[0].kind, repo.read("kept")]).toEqual(["regressed", "ok\n"]);
    const aside = findings.find(({ kind }) => kind === "set-aside");
    const saved = aside
      ? [...contents(join(repo.root, aside.saved))].filter(([path]) => isNamed(path, aside.files))
      : [];
    const present = new Set([...contents(repo.root).values(), ...saved.map(([, bytes]) => bytes)]);
    const committed = repo.git("rev-list", "--objects", "HEAD");
    const isCommitted = (input) =>
      committed.includes(repo.exec("git", ["hash-object", "--stdin"], { input }).stdout.trim());
    expect([...seen].filter(([, bytes]) => !present.has(bytes) && !isCommitted(bytes))).toEqual([]);
    savedSome ||= saved.length > 0;
    rmSync(repo.home, { recursive: true });
  });
  fc.assert(night, PLAY);
  expect(savedSome).toBe(true);
});

it("says DONE only if a clone has what was measured, or the verdict names what it lacks", { timeout: TIMEOUT }, () => {
  const ends = new Set();
  const night = fc.property(fc.record({ acts, hooks, saves }), fc.boolean(), (script, rollback) => {
    const { repo, step, seen } = play(script, { harms: false, rollback });
    const ending = step.cause ?? step.action;
    ends.add(ending);
    expect(["DONE", "uncommitted"]).toContain(ending);
    const { status, ...ticked } = repo.json("tick");
    expect([ticked, repo.json("status").step]).toEqual([step, step]);
    repo.sh("git clone -q . $OUT/clone");
    const clone = contents(join(repo.out, "clone"));
    if (ending === "DONE") {
      const named = /: (.*)\.$/.exec(step.reason)?.[1].split(", ") ?? [];
      // An ignored file or a log that no sprint wrote was never the run's to commit.
      const isIgnored = (path) => path.endsWith(".log") || repo.exec("git", ["check-ignore", "-q", path]).status === 0;
      const isPersons = (path, bytes) =>
        isIgnored(path) && (bytes.includes("person") || (FILES[path] === bytes && /^\.env|^data|\.tmp$/.test(path)));
      const lacking = [...seen].filter(([path, bytes]) => clone.get(path) !== bytes && !isPersons(path, bytes));
      expect(lacking.filter(([path]) => !isNamed(path, named))).toEqual([]);
      expect([...clone.keys()].filter((path) => !seen.has(path) && !isNamed(path, named))).toEqual([]);
    } else expect(step.files.filter((path) => clone.get(path) !== seen.get(path))).not.toEqual([]);
    rmSync(repo.home, { recursive: true });
  });
  fc.assert(night, PLAY);
  expect(ends).toEqual(new Set(["DONE", "uncommitted"]));
});
