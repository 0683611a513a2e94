// The keys of a manifest that no check reads: those that describe the package, and the settings of tools that only release
// it. All others stay protected, and some that look as harmless are left out on purpose. `engines`, `private`, `files`,
// `requires-python`, `rust-version` and `publish` turn a linter's rules on and off. `name`, `main`, `exports` and `type`
// choose the code that a test imports. Even a group of dependencies for the docs can hold a linter back to an old version.
// Of the scripts, dependencies and tools that are opened here, the guards keep protecting those that a check uses.

import { posix, relative } from "node:path";
import { type Survey, slashed } from "./survey.ts";

/** By file: the table that holds them, and the keys. */
const DESCRIPTIONS: Record<string, Record<string, string>> = {
  "package.json": {
    "": "version description keywords homepage bugs repository funding license author contributors maintainers scripts",
  },
  "composer.json": { "": "description keywords homepage support funding license authors" },
  "pyproject.toml": {
    project: "version description readme keywords classifiers urls license* authors maintainers",
    "tool.poetry":
      "version description readme keywords classifiers urls homepage repository documentation license authors maintainers",
  },
  "setup.cfg": {
    metadata:
      "version description long_description* keywords classifiers url project_urls license* author* maintainer*",
  },
  "Cargo.toml": {
    package:
      "version description readme keywords categories homepage repository documentation license* authors include exclude metadata.docs.rs metadata.playground",
  },
};
/** By file: the tables of tools that `init` makes no criterion of, and that no such criterion starts as a plugin. */
const OTHER_TOOLS: Record<string, string> = {
  "pyproject.toml":
    "tool.tox tool.towncrier tool.bumpversion tool.commitizen tool.semantic_release tool.cibuildwheel tool.codespell tool.pyproject-fmt tool.check-manifest tool.flit.sdist tool.hatch.build.targets.sdist",
  "tox.ini": "tox testenv* gh gh-actions",
  "Cargo.toml": "badges",
};
const RAISABLE: [file: string, key: string, sign: RegExp][] = [
  ["package.json", "dependencies", /"dependencies\b/],
  ["Cargo.toml", "dependencies", /\[dependencies\b/],
  ["go.mod", "require", /^require\b/m],
];

export function openKeys(survey: Survey, path: string): string[] {
  const [name, text] = [posix.basename(path), survey.read(path)];
  const has = (table: string): boolean => table === "" || `\n${text}`.includes(`\n[${table.replace("*", "")}`);
  const [, raisable] = RAISABLE.find(([file, , sign]) => file === name && sign.test(text)) ?? [];
  if (!raisable && !Object.hasOwn({ ...DESCRIPTIONS, ...OTHER_TOOLS }, name)) return [];
  const isLinked = isLinkedByVersion(survey, path);
  // Nothing depends on the manifest at the top of a workspace, unless it is a crate.
  const isDependedOn = isLinked && (path !== name || name === "Cargo.toml");
  const describing = Object.entries(DESCRIPTIONS[name] ?? {}).flatMap(([table, keys]) =>
    (has(table) ? keys.split(" ") : [])
      .filter((key) => key !== "version" || !isDependedOn)
      .map((key) => (table ? `${table}.${key}` : key)),
  );
  return [
    ...describing,
    ...(raisable && !isLinked ? [`raise:${raisable}`] : []),
    ...(OTHER_TOOLS[name]?.split(" ").filter(has) ?? []),
  ];
}

/** Whether a version that no longer fits would have the checks run on a published copy, in place of the project's own. */
function isLinkedByVersion(survey: Survey, path: string): boolean {
  const name = posix.basename(path);
  const says = (sign: RegExp, ...others: string[]): boolean =>
    [path, ...others].some((one) => survey.has(one) && sign.test(survey.read(one)));
  const above = (...names: string[]): string[] =>
    foldersUpToTop(survey, path).flatMap((folder) => names.map((one) => posix.join(folder, one)));
  // Cargo refuses a dependency by path that doesn't fit. Only an override gives way in silence.
  if (name === "Cargo.toml")
    return says(/^[ \t["']*(?:patch|replace|paths)\b/m, ...above(name, ".cargo/config.toml", ".cargo/config"));
  // In a workspace, any member's `replace` applies to all.
  if (name === "go.mod") return says(/^\s*replace\b/m) || survey.has(...above("go.work"));
  return (path !== name && survey.has(name)) || survey.has("pnpm-workspace.yaml") || says(/"workspaces"/);
}

/** Each folder that holds the file, up to the repository's top, as a path from the project's folder. */
function foldersUpToTop({ root, top = root }: Survey, path: string): string[] {
  const depth = posix.join(slashed(relative(top, root)), path).split("/").length;
  return Array.from({ length: depth }, (_, up) => posix.join(path, "../".repeat(up + 1)));
}
