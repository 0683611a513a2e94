import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { EARLIER, RELEASES } from "../support/releases.ts";

export const goldenText = (file) => readFileSync(new URL(file, import.meta.url), "utf8");
export const golden = (file) => JSON.parse(goldenText(file));
const namesIn = (folder) => readdirSync(new URL(folder, import.meta.url)).sort();

/** Every project that a release stored, with what that release said of it. */
export const goldenProjects = () =>
  EARLIER.flatMap((release) =>
    namesIn(`${RELEASES[release].goldens}/projects`).map((file) => ({
      release,
      name: file.replace(".json", ""),
      ...golden(`${RELEASES[release].goldens}/projects/${file}`),
    })),
  );

/** A project's ledger. A run keeps it in git's folder, so that one is the newest where a run was killed. */
export function ledgerIn({ ledger, files }) {
  if (ledger) return goldenText(ledger);
  return files[Object.keys(files).sort().find((path) => path.endsWith("/ledger.jsonl"))];
}

/** The fields of a `MissionState` that the docs promise. */
export const documentedState = ({ approval, baseline, report, eval: evaluation, goal, sprints, spent }) => ({
  approval,
  baseline,
  report,
  eval: evaluation,
  goal,
  sprints,
  spent,
});

export const words = (command) => command.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"|"$/g, ""));

/** A project's folder, driven through one build's CLI, with nothing of the machine's settings. */
export function folderFor(cli, { history, ledger, files = {} } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "mission-golden-")));
  const root = join(home, "project");
  mkdirSync(root);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Ada\nemail = ada@example.com\n");
  const env = { PATH: "/usr/bin:/bin", HOME: home, TMPDIR: home, TZ: "UTC", GIT_CONFIG_NOSYSTEM: "1", MISSION_SANDBOX: "off" };
  const exec = (program, args, input?) => spawnSync(program, args, { cwd: root, env, input, encoding: "utf8" });
  const self = {
    root,
    home,
    remove: () => rmSync(home, { recursive: true, force: true }),
    write(contents) {
      for (const [path, content] of Object.entries(contents)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), content.replaceAll("<root>", root).replaceAll("<home>", home));
      }
    },
    read: (path) => readFileSync(join(root, path), "utf8").replaceAll(root, "<root>").replaceAll(home, "<home>"),
    sh(script, input?) {
      const { status, stdout, stderr } = exec("sh", ["-ec", script], input);
      if (status !== 0) throw new Error(`${script}: ${stderr}`);
      return stdout;
    },
    /** The exit status, and each JSON document that was printed. */
    ask(args, input?) {
      const { status, stdout } = exec(process.execPath, [cli, "--json", ...args], input);
      const text = stdout.replaceAll(root, "<root>").replaceAll(home, "<home>").trim();
      return { status, json: text ? text.split(/\n(?=\{)/).map((document) => JSON.parse(document)) : [] };
    },
  };
  if (history) self.sh("git init -qb main; git fast-import --quiet; git reset -q --hard", history);
  if (ledger) self.write({ ".mission/ledger.jsonl": goldenText(ledger) });
  self.write(files);
  return self;
}

/** Sentences for people, their length and timings, which may change: the key, and one beside it that tells it from what a user stored. */
const MAY_CHANGE = [
  ["reason", "action"],
  ["hint", "action"],
  ["message", "code"],
  ["hint", "code"],
  ["error", "problems"],
  ["brief", "brief"],
  ["findings", "evidence"],
  ["next", "evidence"],
  ["text", "seq"],
  ["details", "seq"],
  ["ms", "criterion"],
  ["bytes", "summarised"],
];

/** Where `now` breaks what `then` promised. A field may be added, and a sentence reworded. */
export function breaks(then, now, path = "") {
  const changed = () => [`${path}: ${JSON.stringify(then)} is now ${JSON.stringify(now)}`];
  if (typeof then !== "object" || then === null) return then === now ? [] : changed();
  if (typeof now !== "object" || now === null || Array.isArray(then) !== Array.isArray(now)) return changed();
  if (Array.isArray(then) && then.length !== now.length) return changed();
  return Object.keys(then).flatMap((key) => {
    const mayChange = MAY_CHANGE.some(([name, beside]) => name === key && beside in then);
    if (mayChange && then[key]?.constructor === now[key]?.constructor && then[key] !== null) return [];
    return breaks(then[key], now[key], `${path}.${key}`);
  });
}

const without = (record, ...keys) => Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));

/** A recorded state, less what only told release 0.2 which rules to use. Its `breaker: false` meant no `maxRetired`. */
export function lastingState({ approval, ...state }) {
  const { policy, ...mission } = without(approval.mission, "version");
  const unused = policy.breaker === false ? ["breaker", "maxRetired"] : ["breaker"];
  return { ...state, approval: { ...approval, mission: { ...mission, policy: without(policy, ...unused) } } };
}

/** An answer, less what today's rules decide afresh: the next step, and whether a line can be replayed. */
export function lasting({ command, status, json }) {
  const [first] = json;
  // An archive takes no more steps, so its verdict stands.
  if (command.endsWith("--mission main") && !command.startsWith("audit")) return { status, json };
  if (command.startsWith("report")) return { status, json: [without(first, "verdict", "headline")] };
  if (command.startsWith("status") && first.criteria) return { status, json: [without(first, "step", "next")] };
  if (command.startsWith("audit") && first.ok) return { status, json: [without(first, "replayed", "notReplayed")] };
  return { status, json };
}
