// The keys of a manifest that no check reads: those that describe the package, and the settings of tools that only release
// it. All others stay protected, and some that look as harmless are left out on purpose. `engines`, `private`, `files`,
// `requires-python`, `rust-version` and `publish` turn a linter's rules on and off. `name`, `main`, `exports` and `type`
// choose the code that a test imports. Even a group of dependencies for the docs can hold a linter back to an old version.
// Of the scripts, dependencies and tools that are opened here, the guards keep protecting those that a check uses.

import { posix } from "node:path";
import type { Survey } from "./survey.ts";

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

export function openKeys(survey: Survey, path: string): string[] {
  const [name, text] = [posix.basename(path), survey.read(path)];
  if (!Object.hasOwn({ ...DESCRIPTIONS, ...OTHER_TOOLS }, name)) return [];
  const has = (table: string): boolean => table === "" || `\n${text}`.includes(`\n[${table.replace("*", "")}`);
  // With a version that no longer fits, the packages beside it would be tested against its published copy.
  const isDependedOn = (path !== name && survey.has(name, "pnpm-workspace.yaml")) || has("patch");
  const describing = Object.entries(DESCRIPTIONS[name] ?? {}).flatMap(([table, keys]) =>
    (has(table) ? keys.split(" ") : [])
      .filter((key) => key !== "version" || !isDependedOn)
      .map((key) => (table ? `${table}.${key}` : key)),
  );
  // The same goes for a package that asks for a higher version of one beside it.
  const isInWorkspace = isDependedOn || text.includes('"workspaces"') || survey.has("pnpm-workspace.yaml");
  const canRaise = !isInWorkspace && /^(?:package\.json|Cargo\.toml)$/.test(name) && /["[]dependencies\b/.test(text);
  return [
    ...describing,
    ...(canRaise ? ["raise:dependencies"] : []),
    ...(OTHER_TOOLS[name]?.split(" ").filter(has) ?? []),
  ];
}
