// Claude Code and pi also load instructions from the folders above a project.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFile } from "@mission-ledger/system/files";
import { importsIn } from "@mission-ledger/system/instructions";
import { remove } from "@mission-ledger/system/untrusted";
import { globSync } from "tinyglobby";
import type { Project } from "./host.ts";
import { textOf, upFrom } from "./read.ts";

/** From the farthest to the nearest. */
export function parentsOf({ homes: [main = ""] }: Project): string[] {
  return upFrom(main).slice(1).reverse();
}

/** Those that a host would not pass on its way up from a checkout outside a sandbox. */
export function missedParents(project: Project): string[] {
  return parentsOf(project).filter((folder) => !upFrom(project.top).includes(folder));
}

/** The files of these names, and the Markdown files in the folders of these names. */
export function filesIn(folders: string[], names: string[]): string[] {
  const paths = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  return paths.flatMap((path) => (isFile(path) ? path : globSync("**/*.md", { cwd: path, absolute: true }).sort()));
}

/** The files, and then all that they import. */
export function withImports(files: string[]): string[] {
  const all = new Set(files);
  for (const file of all) for (const imported of importsIn(textOf(file), dirname(file))) all.add(imported);
  return [...all];
}

/** Without a sandbox, one file in the folder that holds the checkout stands in for these. */
export function writeAbove({ top }: Project, name: string, files: string[]): void {
  const path = join(dirname(top), name);
  remove(path);
  if (files.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, files.map(textOf).join("\n\n"));
}
