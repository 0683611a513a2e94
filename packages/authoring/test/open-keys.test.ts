import { expect, it } from "vitest";
import { openKeys } from "../src/init/open-keys.ts";

function keysOf(path, files, root = "/top") {
  const survey = { root, top: "/top", read: (one) => files[one], has: (...paths) => paths.some((one) => one in files) };
  return openKeys(survey, path);
}
const PYPROJECT = { "pyproject.toml": "[project]\n[tool.ruff]\n[tool.coverage.run]\n[tool.tox.env.docs]\n" };

it.each([
  ["package.json", "{}", "version", /name|main$|exports|type|files|engines|private|ependencies/m],
  ["pyproject.toml", PYPROJECT["pyproject.toml"], "tool.tox", /requires|depend|dynamic|ruff|coverage|poetry|towncrier/],
  ["Cargo.toml", "[package]", "package.version", /edition|rust-version|publish|build|auto|metadata$/m],
  ["setup.cfg", "[metadata]", "metadata.version", /options|name/],
  ["tox.ini", "[tox]\n[testenv:a]\n[pytest]", "testenv*", /pytest/],
])("opens only what no check reads in %s", (path, text, open, closed) => {
  const keys = keysOf(path, { [path]: text });
  expect(keys).toContain(open);
  expect(keys.join("\n")).not.toMatch(closed);
});

it.each(["go.mod", "tsconfig.json", "setup.cfg", "constructor"])(
  "opens nothing in %s that describes no package",
  (path) => {
    expect(keysOf(path, { [path]: "[flake8]" })).toEqual([]);
  },
);

it("keeps a version protected where it decides which copy another package gets", () => {
  const member = keysOf("a/package.json", { "package.json": "{}", "a/package.json": "{}" });
  expect([member.includes("version"), member.includes("description")]).toEqual([false, true]);
  expect(keysOf("a/package.json", { "a/package.json": "{}" })).toContain("version");
  expect(keysOf("Cargo.toml", { "Cargo.toml": "[package]\n[patch.crates-io]" })).not.toContain("package.version");
});

it("opens the version of a workspace's crate, unless an override rests on it", () => {
  const opens = (more) =>
    ["package.version", "raise:dependencies"].map((key) =>
      keysOf("a/Cargo.toml", {
        "a/Cargo.toml": "[package]\n[dependencies]",
        "Cargo.toml": "[workspace]",
        ...more,
      }).includes(key),
    );
  expect(opens({})).toEqual([true, true]);
  expect(opens({ "Cargo.toml": "[workspace]\n[patch.crates-io]" })).toEqual([false, false]);
  expect(opens({ ".cargo/config.toml": 'paths = ["a"]' })).toEqual([false, false]);
});

it("finds an override in any folder above a manifest, up to the repository's top", () => {
  const crate = "[package]\n[dependencies]";
  const module = "module a\nrequire b.io/c v1.0.0\n";
  const opened = [
    keysOf("rust/a/Cargo.toml", { "rust/a/Cargo.toml": crate, "rust/Cargo.toml": "[patch.crates-io]" }),
    keysOf("rust/a/Cargo.toml", { "rust/a/Cargo.toml": crate, "rust/.cargo/config.toml": "[ patch.crates-io ]" }),
    keysOf("Cargo.toml", { "Cargo.toml": crate, ".cargo/config.toml": "[patch.crates-io]" }),
    keysOf("Cargo.toml", { "Cargo.toml": crate, "../../Cargo.toml": "[patch.crates-io]" }, "/top/crates/a"),
    keysOf("api/go.mod", { "api/go.mod": module, "api/go.work": "replace (\n)" }),
    keysOf("go.mod", { "go.mod": module, "../go.work": "replace (\n)" }, "/top/api"),
  ];
  expect(opened.map((keys) => keys.filter((key) => /version|raise/.test(key)))).toEqual(opened.map(() => []));
  expect(keysOf("go.mod", { "go.mod": module, "../go.work": "replace (\n)" })).toEqual(["raise:require"]);
});

it("lets Go's requirements be raised, unless one may be replaced", () => {
  const text = "module a\nrequire b.io/c v1.0.0\n";
  expect(keysOf("go.mod", { "go.mod": text })).toEqual(["raise:require"]);
  expect(keysOf("go.mod", { "go.mod": `${text}replace b.io/c v1.0.0 => ./c` })).toEqual([]);
  expect(keysOf("go.mod", { "go.mod": text, "go.work": "use ./b" })).toEqual([]);
});

it("lets dependencies be raised, except where one may be a package beside it", () => {
  const canRaise = (path, text, more) => keysOf(path, { [path]: text, ...more }).includes("raise:dependencies");
  expect([
    canRaise("package.json", '{"dependencies":{}}'),
    canRaise("Cargo.toml", "[package]\n[dependencies.a]"),
    canRaise("package.json", '{"devDependencies":{}}'),
    canRaise("package.json", '{"dependencies":{},"workspaces":[]}'),
    canRaise("a/package.json", '{"dependencies":{}}', { "package.json": "{}" }),
  ]).toEqual([true, true, false, false, false]);
});
