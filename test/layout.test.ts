import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";

// The table of docs/architecture.md. A package may import only those named beside it.
const MAY_IMPORT = {
  core: [],
  tick: ["core"],
  session: ["core"],
  views: ["core", "tick", "session"],
  system: ["core"],
  store: ["core", "system"],
  engine: ["core", "tick", "views", "system", "store"],
  agents: ["core", "views", "system", "engine"],
  git: ["core", "system"],
  measure: ["core", "system", "store", "engine", "git"],
  landing: ["core", "system", "engine", "git", "measure"],
  project: ["core", "views", "system", "store", "engine", "agents", "git", "measure"],
  authoring: ["core", "views", "system", "engine", "agents", "git", "measure", "project"],
  runner: [
    "core",
    "tick",
    "views",
    "system",
    "store",
    "engine",
    "agents",
    "git",
    "measure",
    "landing",
    "project",
    "authoring",
    "hosts",
  ],
  temporal: ["core", "tick", "views", "system", "store", "engine"],
  hosts: ["core", "tick", "session", "views", "system", "store", "git", "project"],
  cli: [
    "core",
    "tick",
    "session",
    "views",
    "system",
    "store",
    "engine",
    "agents",
    "git",
    "project",
    "authoring",
    "runner",
    "hosts",
  ],
};
const PURE = ["core", "tick", "session", "views"];

function importsOf(name) {
  return globSync(`packages/${name}/src/**/*.ts`).flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, path]) => ({ file, path })),
  );
}

it("has a row for every package", () => {
  const names = globSync("packages/*/package.json").map((path) => path.split("/")[1]);
  expect(names.sort()).toEqual(Object.keys(MAY_IMPORT).sort());
});

it.each(Object.entries(MAY_IMPORT))("%s imports only what is below it", (name, allowed) => {
  const wrong = importsOf(name).filter(({ path }) => {
    if (path.startsWith("@mission-ledger/")) return !allowed.includes(path.split("/")[1]);
    return path.includes("/src/") || (path === "ulid" && PURE.includes(name));
  });
  expect(wrong).toEqual([]);
});

// What is left once those that import none of the rest are peeled off leads into a cycle.
function inCycles(nameOf) {
  const imports = new Map();
  for (const { file, path } of Object.keys(MAY_IMPORT).flatMap(importsOf)) {
    const [from, to] = [file, posix.join(file, "..", path)].map(nameOf);
    if (path.startsWith(".") && from !== to) imports.set(from, [...(imports.get(from) ?? []), to]);
  }
  for (let size = 0; size !== imports.size; ) {
    size = imports.size;
    for (const [from, all] of imports) if (!all.some((to) => imports.has(to))) imports.delete(from);
  }
  return [...imports.keys()];
}

// The linter's rule passes over types.
it("has no import cycle between files, of types either", () => {
  expect(inCycles((file) => file)).toEqual([]);
});

it("has no two folders that import each other", () => {
  expect(inCycles((file) => posix.dirname(file))).toEqual([]);
});

// Only for parsing, for printing, and for reaching the library. A type is no rule, and may come from anywhere.
const COMMANDS_MAY_IMPORT = [
  /^\.\.?\//,
  /^node:(path|tty|timers\/promises)$/,
  /^@mission-ledger\/core\/(plain|words)$/,
  /^@mission-ledger\/views\/(terminal\/.*|status|status-words|step-text|sprint-facts|values|audit\/audit-text|why\/why)$/,
  /^@mission-ledger\/engine\/read-(goal|history|report|status)$/,
  /^@mission-ledger\/authoring\/(branch|init\/init|plan\/plan-mission)$/,
  /^@mission-ledger\/project\/transfer\/transfer$/,
];
const OF_SESSIONS = /\/(session-.*|hook|install|intents)\.ts$/;

it("keeps rules out of the CLI's commands: they can't reach a gate, a store, git or a file, nor refuse", () => {
  const files = globSync("packages/cli/src/commands/*.ts").filter((file) => !OF_SESSIONS.test(file));
  const wrong = files.flatMap((file) =>
    [
      ...readFileSync(file, "utf8")
        .replace(/^import type [^;]*;/gm, "")
        .matchAll(/(?:from |import\()"([^"]+)"/g),
    ]
      .filter(([, path]) => !COMMANDS_MAY_IMPORT.some((allowed) => allowed.test(path)))
      .map(([, path]) => `${file}: ${path}`),
  );
  expect(files.length).toBeGreaterThan(15);
  expect(wrong).toEqual([]);
});
