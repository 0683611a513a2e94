import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import { isOnPath, type Proposal, type Survey } from "./survey.ts";

export function proposeForRust(survey: Survey): Proposal | undefined {
  if (!survey.has("Cargo.toml")) return undefined;
  const scope = /^\[workspace\]/m.test(survey.read("Cargo.toml")) ? " --workspace" : "";
  const criteria: WrittenCriterion[] = [{ id: "tests", title: "The tests pass", check: `cargo test${scope}` }];
  if (isOnPath("cargo-clippy")) {
    const description = "Fix what it finds. An #[allow] is not a fix.";
    const check = `cargo clippy${scope} -- -D warnings`;
    criteria.push({ id: "lint", title: "Clippy finds nothing", description, check });
  }
  const inline = survey.matching(/(?:^|\/)src\/.*\.rs$/).find((path) => survey.read(path).includes("#[cfg(test)]"));
  return {
    criteria,
    settings: ["Cargo.toml", ...survey.matching(/\/Cargo\.toml$/), ".cargo/config*", "clippy.toml", ".clippy.toml"],
    outputs: ["target/", ...(survey.has("Cargo.lock") ? [] : ["Cargo.lock"])],
    notes: inline ? [`Tests inside a source file, as in ${inline}, can't be protected. Those under tests/ are.`] : [],
  };
}
