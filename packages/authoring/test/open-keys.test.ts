import { expect, it } from "vitest";
import { openKeys, withKeysClosed } from "../src/init/open-keys.ts";

const root = import.meta.dirname;
function keysOf(path, files, check = "pytest") {
  const survey = { root, read: (one) => files[one], has: (...paths) => paths.some((one) => one in files) };
  return openKeys(survey, path, [{ id: "a", check }]);
}
const PYPROJECT = { "pyproject.toml": "[project]\n[tool.ruff]\n[tool.coverage.run]\n[tool.tox.env.docs]\n" };

it.each([
  ["package.json", "{}", "version", /name|main$|exports|type|files|engines|private|scripts|ependencies/m],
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

it("keeps the settings of a tool protected once a criterion runs it", () => {
  expect(keysOf("pyproject.toml", PYPROJECT, "python -m tox -e py")).not.toContain("tool.tox");
  expect(keysOf("tox.ini", { "tox.ini": "[tox]\n[testenv]" }, "tox")).toEqual([]);
  const entry = { path: "pyproject.toml", allowKeys: keysOf("pyproject.toml", PYPROJECT) };
  const planned = (check) => withKeysClosed(root, { protect: [entry] }, [{ id: "b", check }]).protect;
  expect([planned("tox -e docs"), planned("pytest a")]).toEqual([[entry, "pyproject.toml"], [entry]]);
});
