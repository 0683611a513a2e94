import type { Criterion } from "@mission-ledger/core/schema/mission";
import { MAKEFILES } from "@mission-ledger/measure/shell/called";
import { targetsIn } from "@mission-ledger/measure/shell/make";
import { isOnPath, LINT, notInstalled, type Proposal, type Survey, TESTS } from "./survey.ts";

/** There is no `go build`: it leaves a program in the folder, and the other two compile everything. */
export function proposeForGo(survey: Survey): Proposal | undefined {
  if (!survey.has("go.mod")) return undefined;
  const criteria: Criterion[] = [
    { ...TESTS, check: "go test ./..." },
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
  if (isLinted) criteria.push({ ...LINT, check: "golangci-lint run" });
  const members = survey.has("go.work") ? survey.matching(/\/go\.mod$/) : [];
  return {
    criteria,
    settings: ["go.mod", "go.work", ...members, ...(isLinted ? [".golangci.*"] : [])],
    notes: isConfigured && !isLinted ? [notInstalled("golangci-lint")] : [],
  };
}

export function proposeForRust(survey: Survey): Proposal | undefined {
  if (!survey.has("Cargo.toml")) return undefined;
  const scope = /^\[workspace\]/m.test(survey.read("Cargo.toml")) ? " --workspace" : "";
  // A run that ends early would seem to have lost tests.
  const criteria: Criterion[] = [{ ...TESTS, check: `cargo test${scope} --no-fail-fast` }];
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
  return {
    criteria,
    settings: ["Cargo.toml", ...survey.matching(/\/Cargo\.toml$/), ".cargo/config*", "clippy.toml", ".clippy.toml"],
    outputs: ["target/", ...(survey.has("Cargo.lock") ? [] : ["Cargo.lock"])],
  };
}

const TARGETS = [
  { ...TESTS, names: ["test", "tests", "check"] },
  { ...LINT, names: ["lint"] },
];

export function proposeForMake(survey: Survey): Proposal | undefined {
  const makefile = MAKEFILES.find((name) => survey.files.includes(name));
  if (makefile === undefined) return undefined;
  const targets = targetsIn(survey.read(makefile));
  const found = TARGETS.flatMap(({ names, ...named }) => {
    const target = names.find((name) => targets.includes(name));
    return target === undefined ? [] : [{ ...named, check: `make ${target}` }];
  });
  // Any other target might install or deploy something.
  const build = targets.includes("all") ? [{ id: "build", title: "It builds", check: "make all" }] : [];
  return { criteria: found.length > 0 ? found : build, settings: MAKEFILES };
}
