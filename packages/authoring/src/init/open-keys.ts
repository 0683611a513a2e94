// The keys of a manifest that no check reads: those that describe the package, and the settings of tools that only release
// it. All others stay protected, and some that look as harmless are left out on purpose. `engines`, `private`, `files`,
// `requires-python`, `rust-version` and `publish` turn a linter's rules on and off. `name`, `main`, `exports` and `type`
// choose the code that a test imports. Even a group of dependencies for the docs can hold a linter back to an old version.

import { posix } from "node:path";
import type { Criterion } from "@mission-ledger/core/schema/mission";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { filesOnDisk, scriptsBehind } from "@mission-ledger/measure/shell/called";
import type { Survey } from "./survey.ts";

/** By file: the table that holds them, and the keys. */
const DESCRIPTIONS: Record<string, Record<string, string>> = {
  "package.json": {
    "": "version description keywords homepage bugs repository funding license author contributors maintainers",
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

export function openKeys(survey: Survey, path: string, criteria: Criterion[]): string[] {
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
  return unreadBy(survey.root, criteria, path, [...describing, ...(OTHER_TOOLS[name]?.split(" ").filter(has) ?? [])]);
}

/** Closes each file in which an open key is a setting of a tool that the new criteria run. The strictest entry decides. */
export function withKeysClosed(root: string, mission: WrittenMission, added: Criterion[]): WrittenMission {
  const { protect = [] } = mission;
  const closed = protect.flatMap((entry) => {
    if (typeof entry === "string" || !entry.allowKeys || protect.includes(entry.path)) return [];
    return unreadBy(root, added, entry.path, entry.allowKeys).length < entry.allowKeys.length ? entry.path : [];
  });
  return closed.length > 0 ? { ...mission, protect: [...protect, ...closed] } : mission;
}

/** Leaves out the settings of any tool that a criterion runs. */
function unreadBy(root: string, criteria: Criterion[], path: string, keys: string[]): string[] {
  const words = new Set(
    criteria
      .flatMap(({ check, measure }) => scriptsBehind(filesOnDisk(root), check ?? measure ?? ""))
      .flatMap(({ text }) => text.match(/[\w-]+/g) ?? []),
  );
  return keys.filter((key) => {
    const tool = path.endsWith("tox.ini") ? "tox" : /^tool\.(?!poetry)([\w-]+)/.exec(key)?.[1];
    return tool === undefined || !words.has(tool);
  });
}
