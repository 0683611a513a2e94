import { filesBehind } from "../unprotected.ts";
import type { Proposal, Survey } from "./survey.ts";

/** In the order that make looks for them. */
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const TARGETS = [
  { id: "tests", title: "The tests pass", names: ["test", "tests", "check"] },
  { id: "lint", title: "The linter finds nothing", names: ["lint"] },
];
const RULE = /^([^\s:=#][^:=#\n]*)::?(?![:=]).*((?:\n\t.*)*)/gm;

export function proposeForMake(survey: Survey): Proposal | undefined {
  const makefile = MAKEFILES.find((name) => survey.files.includes(name));
  if (makefile === undefined) return undefined;
  const rules = [...survey.read(makefile).replaceAll("\r\n", "\n").matchAll(RULE)];
  const recipes = new Map(
    rules.flatMap(([, targets = "", recipe = ""]) => targets.split(/\s+/).map((name) => [name, recipe])),
  );
  const found = TARGETS.flatMap(({ names, ...named }) => {
    const target = names.find((name) => recipes.has(name));
    return target === undefined ? [] : [{ target, criterion: { ...named, check: `make ${target}` } }];
  });
  const scripts = found
    .flatMap(({ target }) => recipes.get(target)?.split(/\n\t[@-]*/) ?? [])
    .flatMap((line) => filesBehind(survey.root, line))
    .filter((path) => survey.files.includes(path));
  // Any other target might install or deploy something.
  const build = recipes.has("all") ? [{ id: "build", title: "It builds", check: "make all" }] : [];
  const criteria = found.length > 0 ? found.map(({ criterion }) => criterion) : build;
  return { criteria, settings: [...MAKEFILES, ...scripts] };
}
