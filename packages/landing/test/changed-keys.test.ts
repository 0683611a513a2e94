import { hasOpenKeys, protectedKeysChanged } from "@mission-ledger/landing/guards/changed-keys";
import { usedBy } from "@mission-ledger/landing/guards/keys-in-use";
import { describe, expect, it } from "vitest";

const open = (...allowKeys) => ({ allowKeys });
/** Undefined means that the file could not be read, and so stays protected as a whole. */
const editing = (path, before, entry) => (from, to) => {
  expect(before).toMatch(from);
  return protectedKeysChanged([entry], { path, before, after: before.replace(from, to) }, () => false);
};

describe("in JSON", () => {
  const before = '{"version":"1","scripts":{"test":"mocha"},"exports":{"node":"a","default":"b"}}\n';
  const edit = editing("package.json", before, open("version", "funding"));
  it.each([
    ['"1"', '"2"', []],
    ['"version":"1"', '"funding": {"url": "u"}\r\n', []],
    [/("scripts".*?\}),(.*)\}/, "$2,$1}", []],
    ["mocha", "true", ["scripts.test"]],
    ['"1"', '"2","dependencies":{"version":"1"}', ["dependencies.version"]],
    ['"1"', '"1","versions":1,"jest":{},"__proto__":{"a":1}', ["__proto__.a", "jest", "versions"]],
    ['"node":"a","default":"b"', '"default":"b","node":"a"', ["exports.default", "exports.node"]],
    ['"1"', '"1","scripts":{"test":"true"}', undefined],
    ['"1"', '"1",', undefined],
    [/^/, "\ufeff", undefined],
    [/.*/, "[]", undefined],
  ])("%s to %j changes %j", (from, to, keys) => expect(edit(from, to)).toEqual(keys));

  it("keeps a BOM that was there", () => {
    expect(editing("a.json", `\ufeff${before}`, open("version"))('"1"', '"2"')).toEqual([]);
  });
});

describe("under `raise:`", () => {
  const before = '{"dependencies":{"a":"^1.9.0","b":"1"},"devDependencies":{"c":"1.0.0"}}';
  const edit = editing("package.json", before, open("raise:dependencies"));
  it.each(["^1.10.0", "~1.9.1", "2", "2.0.0"])("%s is higher", (to) => expect(edit("^1.9.0", to)).toEqual([]));
  it.each(["^1.8.9", "1.9", ">=2", "*", "latest", "2 || 0", "2.0.0-a", "npm:b@2", "file:2", "2/2", "2.tgz"])(
    "%s is not",
    (to) => expect(edit("^1.9.0", to)).toEqual(["dependencies.a"]),
  );
  it.each([
    ['"b":"1"', '"b":"1","d":"2"', ["dependencies.d"]],
    [',"b":"1"', "", ["dependencies.b"]],
    ["1.0.0", "2.0.0", ["devDependencies.c"]],
  ])("%s to %j changes %j", (from, to, keys) => expect(edit(from, to)).toEqual(keys));

  it("raises a crate's version, and not its tag", () => {
    const crate = editing("Cargo.toml", '[dependencies]\na = { version = "1", tag = "3" }', open("raise:dependencies"));
    expect([crate('"1"', '"1.1"'), crate('"3"', '"4"')]).toEqual([[], ["dependencies.a.tag"]]);
  });
});

describe("in go.mod", () => {
  const commit = "v0.0.0-20260102030405-0123456789ab";
  const before = `module a\n\ngo 1.22\n\nrequire b.io/c v1.9.0\n\nrequire (\n\tb.io/d ${commit} // indirect\n)\n`;
  const edit = editing("go.mod", before, open("raise:require"));
  it.each([
    ["v1.9.0", "v1.10.0", []],
    ["v1.9.0", "v1.9.1-0.20250102030405-0123456789ab", []],
    ["20260102", "20260103", []],
    [commit, "v0.0.0", []],
    [/\n/g, " // why\r\n", []],
    ["v1.9.0", "v1.8.0", ["require.b.io/c"]],
    ["v1.9.0", "v1.9.0-0.20270102030405-0123456789ab", ["require.b.io/c"]],
    ["v1.9.0", "1234567", ["require.b.io/c"]],
    ["v1.9.0", "main", ["require.b.io/c"]],
    ["20260102", "20260101", ["require.b.io/d"]],
    ["// indirect", "\n\tb.io/e v1.0.0", ["require.b.io/e"]],
    ["1.22", "1.23", ["go"]],
    [")", ")\nreplace b.io/c => ./c", ["replace"]],
    [")", ")\nignore (\n./pkg\n)", ["ignore"]],
    ["// indirect", "\n\tb.io/c v1.10.0", undefined],
    ["b.io/c", '"b.io/c"', undefined],
  ])("%s to %j changes %j", (from, to, keys) => expect(edit(from, to)).toEqual(keys));

  it.each([
    ["go test ./...", "golang.org/x/net", false],
    ["go test ./...", "github.com/stretchr/testify", true],
    ["go run golang.org/x/tools/cmd/deadcode ./...", "golang.org/x/tools", true],
    ["go tool deadcode ./...", "golang.org/x/tools", true],
  ])("under %j, whether %s is in use is %s", (command, name, isUsed) =>
    expect(usedBy(command, { path: "go.mod", before })(["require", name])).toBe(isUsed),
  );
});

describe("in TOML", () => {
  const before = `[project]\nname = "a"\nversion = "1"\n\n[tool.mypy]\nexclude = '''\nb'''\nlimit = inf\n`;
  const edit = editing(
    "pyproject.toml",
    before,
    open("project.version", "project.urls", "project.license*", "tool.tox"),
  );
  it.each([
    ['"1"', '"2"  # it\'s {new: \\e', []],
    [/\n/g, "\r\n", []],
    ['"1"', '"\\\\e"\nlicense-files = [\n"a",\n]\nurls = { a = "https://a", b = [\n1] }', []],
    ["[tool.mypy]", "[tool.tox.env]\na = 1\n[tool.mypy]", []],
    ['"1"', '"1"\nrequires-python = ">=3"', ["project.requires-python"]],
    ["[tool.mypy]", "[tool.ruff]\n[tool.mypy]", ["tool.ruff"]],
    ["[tool.mypy]", "[tool.tox.mypy]", ["tool.mypy.exclude", "tool.mypy.limit"]],
    [/"1"(.*)/s, '"""$1"""', ["tool.mypy.exclude", "tool.mypy.limit"]],
    ["inf", "nan", ["tool.mypy.limit"]],
  ])("%s to %j changes %j", (from, to, keys) => expect(edit(from, to)).toEqual(keys));

  it.each(['"\\e"', '"\\x31"', "{ a = 1, }", "{\na = 1 }", "07:32", "2020-02-30", '"\ufffd"', '"1" # \u007f', '"1'])(
    "%j, which could make mypy drop its settings, is not read",
    (value) => expect(edit('"1"', value)).toBeUndefined(),
  );
});

describe("in INI", () => {
  const before = "[tox]\nenv_list =\n  py312\n\n[flake8]\nselect =\n  E\n  F\n";
  const edit = editing("tox.ini", before, open("tox", "testenv*"));
  it.each([
    ["py312", "py313\n# A note\n[testenv:docs]\ndeps: a", []],
    ["  F\n", "", ["flake8.select"]],
    ["  F", "[testenv]\na =\n  F", ["flake8.select"]],
    ["[flake8]", " [flake8]", ["flake8.select"]],
    ["[tox]", "[DEFAULT]\nignore = E\n[tox]", ["DEFAULT.ignore"]],
    ["py312", "a\nENV_LIST = b", undefined],
    ["py312", "a\n[tox]", undefined],
    ["py312", "a\nno value", undefined],
    ["py312", "a\f[pytest]", undefined],
    ["py312", "a\r[pytest]", undefined],
  ])("%s to %j changes %j", (from, to, keys) => expect(edit(from, to)).toEqual(keys));
});

it("reads no other format", () => {
  expect(editing("a.yaml", '{"version":1}', open("version"))("1", "2")).toBeUndefined();
});

it("lets the strictest of several entries decide", () => {
  const change = { path: "a.json", before: '{"a":1,"b":1}', after: '{"a":2,"b":2}' };
  expect(protectedKeysChanged([open("a", "b"), open("a"), { allowEdits: true }], change, () => false)).toEqual(["b"]);
  expect([[open("a"), { allowEdits: true }], [open("a"), {}], []].map(hasOpenKeys)).toEqual([true, false, false]);
});
