import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const goldenText = (file) => readFileSync(new URL(file, import.meta.url), "utf8");
export const golden = (file) => JSON.parse(goldenText(file));
export const LEDGERS = ["every-type", "merged", "night", "extended"];

export const words = (command) => command.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"|"$/g, ""));

/** A project's folder, driven through one build's CLI, with nothing of the machine's settings. */
export function folderFor(cli, { history, ledger, files = {} } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "mission-golden-")));
  const root = join(home, "project");
  mkdirSync(root);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Ada\nemail = ada@example.com\n");
  const env = { PATH: "/usr/bin:/bin", HOME: home, TZ: "UTC", GIT_CONFIG_NOSYSTEM: "1" };
  const exec = (program, args, input?) => spawnSync(program, args, { cwd: root, env, input, encoding: "utf8" });
  const self = {
    root,
    remove: () => rmSync(home, { recursive: true, force: true }),
    write(contents) {
      for (const [path, content] of Object.entries(contents)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), content.replaceAll("<root>", root));
      }
    },
    read: (path) => readFileSync(join(root, path), "utf8").replaceAll(root, "<root>"),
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

/** Tick's step after each prefix of the events: at once, and a day later, when every wait is over. */
export function stepsOf({ fold, tick }, events) {
  return events.map(({ ts }, index) =>
    [0, 86_400_000].map((later) =>
      tick(fold(events.slice(0, index + 1)), { now: new Date(Date.parse(ts) + later).toISOString() }),
    ),
  );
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
