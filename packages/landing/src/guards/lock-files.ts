// A lock file is not protected, since it changes with every upgrade. But it says where each package comes from, so it
// could swap a checking tool for one that always passes. Each version of it is read as a set of sources. A package that a
// registry serves under its own name counts only as that registry, so ordinary upgrades add nothing to the set.

import { posix } from "node:path";
import type { CheckChange } from "@mission-ledger/core/schema/check-change";
import { listed, shortened } from "@mission-ledger/core/words";
import type { ChangedFile } from "./changed-files.ts";
import type { FileDiff } from "./diff.ts";

/** An entry of npm's. The first format nests them under `dependencies`. */
interface Locked {
  name?: string;
  version?: string;
  resolved?: string;
  bin?: Record<string, string>;
  packages?: Record<string, Locked>;
  dependencies?: Record<string, Locked>;
}

/** Cargo and Go take a package's source from the manifest alone. */
export const LOCK_WITH_SOURCES =
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(?:yarn|bun|uv|poetry|pdm|Pipfile|Gemfile)\.lock)$/;
const MANIFESTS = ["package.json", "pyproject.toml", "Pipfile", "Gemfile"];
const PUBLIC = /^https:\/\/(?:registry\.(?:npmjs\.org|yarnpkg\.com)|pypi\.org|files\.pythonhosted\.org|rubygems\.org)$/;
const ITSELF = /^editable = "\.$/;
const YARN_ENTRY = /^"?(@?[^@\s"]+)@.*:\n(?: .*\n)*? +"?(?:resolved|resolution)"?:? +"?([^"#\s]*)/gm;
const SOURCE =
  /\b(?:file|link|portal|patch|exec|github|git\+\w+):[^\s"',}]+|\b(?:path|editable|directory|git|tarball|repo)["']?\s*[=:]\s*["']*[^\s"',}]+|\b(?:url|registry|remote)["']?\s*[=:]\s*["']*(https?:\/\/[^\s"'/]+|[^\s"']+)/g;
const LONGEST_SOURCE = 100;

/** What says whether a lock file matters. */
interface Use {
  /** What the checks run. */
  commands: string;
  setup: string | undefined;
  pins: Record<string, string>;
}

export function newSources(diff: FileDiff[], files: ChangedFile[], { commands, setup = "", pins }: Use): CheckChange[] {
  const programs = new Set(commands.match(/[\w.-]+/g));
  return files.flatMap(({ path, status }): CheckChange[] => {
    if (status === "deleted" || !LOCK_WITH_SOURCES.test(path)) return [];
    // Where the manifest is left open, the person lets agents choose the packages.
    if (!MANIFESTS.some((name) => Object.hasOwn(pins, posix.join(posix.dirname(path), name)))) return [];
    // An agent's own `npm install` leaves one, even in a project that never reads it.
    const isUnread = setup ? setup.includes("--no-package-lock") : !/\bnpm +(?:ci|i|install)\b/.test(commands);
    if (path.endsWith("package-lock.json") && isUnread) return [];
    const file = diff.find(({ to }) => to === path);
    const known = new Set(file?.from === path ? sourcesIn(path, file.before, programs) : []);
    const sources = (file && sourcesIn(path, file.after, programs)) ?? ["it can't be read"];
    const added = [...new Set(sources)].filter(
      (source) => !known.has(source) && !PUBLIC.test(source) && !ITSELF.test(source),
    );
    const detail = listed(
      added.map((source) => shortened(source, LONGEST_SOURCE)),
      3,
    );
    return added.length > 0 ? [{ kind: "new-source", files: [path], detail }] : [];
  });
}

function sourcesIn(path: string, text: string, programs: Set<string>): string[] | undefined {
  if (path.endsWith("yarn.lock")) {
    const entries = [...text.matchAll(YARN_ENTRY)];
    // Yarn would also read one that is laid out in another way.
    if (entries.length !== (text.match(/(?<![\w/@.-])(?:resolved|resolution)["':\s]/g)?.length ?? 0)) return undefined;
    return entries.map(([, name = "", resolved = ""]) =>
      resolved.replace(/@npm:[\w.+-]+$/, "") === name ? "https://registry.yarnpkg.com" : sourceOf(name, resolved),
    );
  }
  if (!path.endsWith(".json")) return Array.from(text.matchAll(SOURCE), ([whole, place]) => place ?? whole);
  try {
    return npmEntries(JSON.parse(text.trim())).flatMap(([folder, { name, version = "", resolved, bin = {} }]) => {
      const own = folder.split("node_modules/").at(-1) ?? "";
      const isPlain = (name ?? own) === own && /^[\w.+-]*$/.test(version) && !/\.t(?:gz|ar)|^\./.test(version);
      return [
        ...(isPlain ? [] : [`${own} as ${name ?? own}@${version}`]),
        ...(resolved === undefined ? [] : [sourceOf(own, resolved)]),
        // npm links a command to the file that the lock names, whatever the package says.
        ...Object.entries(bin).flatMap(([command, file]) =>
          programs.has(command.split(/[/\\:]/).at(-1) ?? "") ? `the command ${command} from ${own}/${file}` : [],
        ),
      ];
    });
  } catch {
    return undefined;
  }
}

function npmEntries({ packages = {}, dependencies = {} }: Locked): [string, Locked][] {
  return [
    ...Object.entries(packages).filter(([folder]) => folder.includes("node_modules/")),
    ...Object.entries(dependencies).flatMap((entry) => [entry, ...npmEntries(entry[1])]),
  ];
}

function sourceOf(name: string, resolved: string): string {
  const [registry = "", file = "", more] = resolved.split(`/${name}/-/`);
  const isOwn = /^https?:\/\/[^@?#]*$/.test(registry) && /^(?:@[\w.-]+\/)?[\w.+-]+\.tgz$/.test(file) && !more;
  return isOwn ? registry : `${name} from ${resolved}`;
}
