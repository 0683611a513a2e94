import { newSources } from "@mission-ledger/landing/guards/lock-files";
import { expect, it } from "vitest";

const USE = { commands: "npx lint .", setup: "npm ci", pins: { "package.json": "" } };
const weakens = (path, before, after, from = path) =>
  newSources([{ from, to: path, before, after }], [{ path, status: "changed" }], USE).length > 0;
const url = (name, version = "1.0.0", host = "npm.example/all") => `https://${host}/${name}/-/${name}-${version}.tgz`;
const npmLock = (entry, more) =>
  JSON.stringify({
    packages: {
      "node_modules/lint": { version: "1.0.0", resolved: url("lint"), bin: { lint: "a.js" }, ...entry },
      ...more,
    },
  });

it.each([
  [{ version: "1.1.0", resolved: url("lint", "1.1.0"), funding: { url: "https://a.example" } }, {}, false],
  [{}, { "node_modules/a/node_modules/b": { resolved: url("b"), bin: { b: "b.js" } }, "": { version: "2" } }, false],
  [{ resolved: url("lint", "1.0.0", "registry.npmjs.org") }, {}, false],
  [{ resolved: undefined }, {}, false],
  [{ resolved: "file:fake.tgz" }, {}, true],
  [{ resolved: "fake", link: true }, {}, true],
  [{ resolved: "git+https://npm.example/all/lint" }, {}, true],
  [{ resolved: url("lint", "1.0.0", "other.example") }, {}, true],
  [{ resolved: url("fake") }, {}, true],
  [{ resolved: "https://npm.example/all/lint/-/../../fake/-/fake-1.tgz" }, {}, true],
  [{ resolved: undefined, name: "fake" }, {}, true],
  [{ resolved: undefined, version: "file:fake" }, {}, true],
  [{ bin: { lint: "empty.js" } }, {}, true],
  [{}, { "node_modules/a": { resolved: url("a"), bin: { "./lint": "a.js" } } }, true],
])("in npm's lock, %j with %j weakens a check: %s", (entry, more, expected) => {
  expect(weakens("package-lock.json", npmLock(), npmLock(entry, more))).toBe(expected);
});

it.each([
  ["yarn.lock", `lint@^1:\n  version "1"\n  resolved "${url("lint")}#abc"\n`, /\/lint/g, "/fake"],
  ["yarn.lock", '"@a/lint@npm:^1":\n  version: 1\n  resolution: "@a/lint@npm:1.0.0"\n', "npm:1.0.0", "portal:./a"],
  ["yarn.lock", `lint@^1:\n  resolved "${url("lint")}"\n`, /$/, '  resolved "file:a.tgz"\n'],
  ["pnpm-lock.yaml", "lint@1.0.0:\n  resolution: {integrity: a}", "integrity: a", "tarball: 'https://a.example/a'"],
  ["uv.lock", 'version = "1.0.0"\n', /$/, "source={directory='1'}"],
  ["pnpm-lock.yaml", "lint@1.0.0:\n  resolution: {integrity: a}", "integrity: a", "tarball: file:a.tgz"],
  ["uv.lock", 'version = "1.0.0"\nsource = { registry = "https://a.example/simple" }', /registry.*"/, 'editable = "a"'],
  ["poetry.lock", 'version = "1.0.0"\n', /$/, '[package.source]\ntype = "directory"\nurl = "fake"'],
  ["package-lock.json", '{"dependencies":{"lint":{"version":"1.0.0"}}}', "1.0.0", "npm:fake@1"],
  ["package-lock.json", npmLock(), /^/, "<<<<<<< a\n"],
])("%s may get new versions, but no new source", (path, before, from, to) => {
  const afters = [before.replaceAll("1.0.0", "1.2.0"), before.replace(from, to)];
  expect(afters.map((after) => weakens(path, before, after))).toEqual([false, true]);
});

it("trusts no file that was renamed to a lock file, and no link", () => {
  const fake = npmLock({ resolved: "file:fake.tgz" });
  expect(weakens("npm-shrinkwrap.json", fake, fake, "a.json")).toBe(true);
  expect(newSources([], [{ path: "package-lock.json", status: "changed" }], USE)).toHaveLength(1);
});

it.each([
  [{}, 1],
  [{ setup: undefined, commands: "npm ci && lint" }, 1],
  [{ setup: "npm install --no-package-lock" }, 0],
  [{ setup: undefined }, 0],
  [{ pins: { "other/package.json": "" } }, 0],
])("guards a lock file only if it is read, and its manifest is protected: %j", (use, count) => {
  const [path, after] = ["package-lock.json", npmLock()];
  expect(newSources([{ to: path, after }], [{ path, status: "added" }], { ...USE, ...use })).toHaveLength(count);
});
