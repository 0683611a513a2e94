import { existsSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { shellWord } from "@mission-ledger/core/plain";
import { nearest } from "@mission-ledger/system/files";
import { parse } from "smol-toml";
import { globSync } from "tinyglobby";
import { type Survey, slashed } from "./survey.ts";

const TOOLS = /^(?:pytest|mypy|ruff|flake8)\b/i;

/** The parts of a pyproject.toml that say what uv installs. Any of it may be missing. */
interface Pyproject {
  project?: { "optional-dependencies"?: Lists };
  "dependency-groups"?: Lists;
  tool?: { uv?: { workspace?: { members?: unknown; exclude?: unknown }; "default-groups"?: unknown } };
}
type Lists = Record<string, unknown>;

/** The folder that uv installs a project from: its own, or its workspace's. A workspace may have no `uv.lock` yet. */
export function uvFolder(survey: Survey): string | undefined {
  const { root, top = root } = survey;
  const isUvs = (one: string): boolean =>
    existsSync(join(one, "uv.lock")) || pyprojectIn(survey, one).tool?.uv?.workspace !== undefined;
  const folder = nearest(root, (one) => one === top || isUvs(one));
  if (folder === undefined || !isUvs(folder)) return undefined;
  return folder === root || membersOf(survey, folder).includes(root) ? folder : undefined;
}

/** The pyproject.toml of each member of a workspace that starts in the project's folder. */
export function memberManifests(survey: Survey): string[] {
  return membersOf(survey, survey.root).map((folder) =>
    posix.join(slashed(relative(survey.root, folder)), "pyproject.toml"),
  );
}

/** Whether a workspace's manifests ask for a package. */
export function uvDeclares(survey: Survey, folder: string, name: string): boolean {
  const manifests = [folder, ...membersOf(survey, folder)].map((one) => join(one, "pyproject.toml"));
  return new RegExp(`["']${name}\\b`, "i").test(survey.read(...manifests));
}

/** By itself, `uv sync` leaves out other members, every extra, and every group but `dev`. */
export function uvSync(survey: Survey, folder: string): string {
  const members = membersOf(survey, folder);
  const projects = [folder, ...members].map((one) => pyprojectIn(survey, one));
  const withTools = (lists: (project: Pyproject) => Lists | undefined): string[] => {
    const entries = projects.flatMap((project) => Object.entries(lists(project) ?? {}));
    return [...new Set(entries.flatMap(([name, list]) => (textsIn(list).some((one) => TOOLS.test(one)) ? name : [])))];
  };
  const usual = projects[0]?.tool?.uv?.["default-groups"] ?? ["dev"];
  const groups = withTools((project) => project["dependency-groups"]).filter(
    (name) => usual !== "all" && !textsIn(usual).includes(name),
  );
  const options = [
    ...(members.length > 0 ? ["--all-packages"] : []),
    ...withTools(({ project }) => project?.["optional-dependencies"]).flatMap((name) => ["--extra", shellWord(name)]),
    ...groups.flatMap((name) => ["--group", shellWord(name)]),
  ];
  return ["uv sync", ...(survey.isShared(join(folder, "uv.lock")) ? ["--frozen"] : []), ...options].join(" ");
}

/** A group may also hold `{ include-group = "tests" }`. The group that it names is found by itself. */
function textsIn(list: unknown): string[] {
  return [list].flat().filter((one) => typeof one === "string");
}

function membersOf(survey: Survey, folder: string): string[] {
  const { members, exclude } = pyprojectIn(survey, folder).tool?.uv?.workspace ?? {};
  const manifests = (patterns: unknown): string[] => textsIn(patterns).map((one) => `${one}/pyproject.toml`);
  const found = globSync(manifests(members), { cwd: folder, ignore: manifests(exclude) });
  return found
    .map((path) => dirname(join(folder, path)))
    .filter((one) => one !== folder)
    .sort();
}

function pyprojectIn(survey: Survey, folder: string): Pyproject {
  try {
    return parse(survey.read(join(folder, "pyproject.toml")));
  } catch {
    // uv will say what is wrong with it.
    return {};
  }
}
