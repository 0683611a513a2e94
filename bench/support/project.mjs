import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { ledgerOf } from "./ledgers.mjs";
import { CLI, exec, node, scratch } from "./measure.mjs";
import { MISSION, PASSING_FILES, PROTECTED_FILES } from "./nights.mjs";

const FILES_PER_FOLDER = 20;

/** A git repository with these files, and `sources` more, committed. `mission(args, options)` runs the CLI in it. */
export function repository(files, { sources = 200 } = {}) {
  const root = scratch();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const git = (...args) => exec("git", args, { cwd: root });
  const commit = () => {
    git("-c", "core.compression=0", "add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", "Work");
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  for (let index = 0; index < sources; index++) {
    const text = `export const value${index} = ${index};\n`.repeat(30);
    write(`src/module-${Math.floor(index / FILES_PER_FOLDER)}/file-${index}.js`, text);
  }
  git("init", "--quiet");
  commit();
  return { root, write, git, commit, mission: (args, options) => node([CLI, ...args], { cwd: root, ...options }) };
}

/** A repository in the middle of a goal, with a committed ledger of about this many events and warm caches. */
export async function project(events) {
  const made = repository({
    "mission.yaml": stringify(MISSION),
    ".mission/.gitattributes": "ledger.jsonl text eol=lf merge=union\n",
    ...PROTECTED_FILES,
    ...PASSING_FILES,
  });
  const ledger = join(made.root, ".mission/ledger.jsonl");
  copyFileSync(await ledgerOf(events), ledger);
  made.commit();
  const { action } = JSON.parse(made.mission(["tick", "--peek", "--json"]));
  if (action !== "SPRINT") throw new Error(`The made-up project's next step is ${action}, not SPRINT.`);
  return { ...made, ledger };
}

/** Takes a `project` to DONE. Its checks pass as soon as they are really run. */
export function finish({ mission, commit }) {
  for (const args of [["assess"], ["evaluate"], ["goal", "close"], ["evaluate"]]) mission(args);
  commit();
  // DONE is confirmed by one more measurement.
  for (const args of [["assess"], ["evaluate"]]) mission(args);
  commit();
  mission(["tick"], { exit: 3 });
}
