import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { filesBehind } from "@mission-ledger/measure/files-behind";
import { isOnPath, notInstalled, type Proposal, type Survey } from "./survey.ts";

/** There is no `go build`: it leaves a program in the folder, and the other two compile everything. */
export function proposeForGo(survey: Survey): Proposal | undefined {
  if (!survey.has("go.mod")) return undefined;
  const criteria: WrittenCriterion[] = [
    { id: "tests", title: "The tests pass", check: "go test ./..." },
    {
      id: "vet",
      title: "go vet finds nothing",
      measure: "go vet -json ./...",
      count: '"posn"',
      invalid: "go-vet",
      target: "== 0",
    },
  ];
  const isConfigured = survey.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json");
  const isLinted = isConfigured && isOnPath("golangci-lint");
  if (isLinted) criteria.push({ id: "lint", title: "The linter finds nothing", check: "golangci-lint run" });
  return {
    criteria,
    settings: ["go.mod", "go.work", ...(isLinted ? [".golangci.*"] : [])],
    notes: isConfigured && !isLinted ? [notInstalled("golangci-lint")] : [],
  };
}

export function proposeForRust(survey: Survey): Proposal | undefined {
  if (!survey.has("Cargo.toml")) return undefined;
  const scope = /^\[workspace\]/m.test(survey.read("Cargo.toml")) ? " --workspace" : "";
  const criteria: WrittenCriterion[] = [{ id: "tests", title: "The tests pass", check: `cargo test${scope}` }];
  if (isOnPath("cargo-clippy")) {
    const description = "Fix what it finds. An #[allow] is not a fix.";
    const measure = `cargo clippy${scope} --message-format short -- --cap-lints warn`;
    const count = String.raw`:\d+:\d+: warning`;
    criteria.push({
      id: "lint",
      title: "Clippy finds nothing",
      description,
      measure,
      count,
      invalid: "clippy",
      target: "== 0",
    });
  }
  const inline = survey.matching(/(?:^|\/)src\/.*\.rs$/).find((path) => survey.read(path).includes("#[cfg(test)]"));
  return {
    criteria,
    settings: ["Cargo.toml", ...survey.matching(/\/Cargo\.toml$/), ".cargo/config*", "clippy.toml", ".clippy.toml"],
    outputs: ["target/", ...(survey.has("Cargo.lock") ? [] : ["Cargo.lock"])],
    notes: inline ? [`Tests inside a source file, as in ${inline}, can't be protected. Those under tests/ are.`] : [],
  };
}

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
