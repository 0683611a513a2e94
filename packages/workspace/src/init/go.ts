import type { WrittenCriterion } from "@mission-ledger/core/schema/written-mission";
import type { Proposal, Survey } from "./survey.ts";

/** There is no `go build`: it leaves a program in the folder, and the other two compile everything. */
export function proposeForGo(survey: Survey): Proposal | undefined {
  if (!survey.has("go.mod")) return undefined;
  const criteria: WrittenCriterion[] = [
    { id: "tests", title: "The tests pass", check: "go test ./..." },
    { id: "vet", title: "go vet finds nothing", check: "go vet ./..." },
  ];
  const isLinted = survey.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json");
  if (isLinted) criteria.push({ id: "lint", title: "The linter finds nothing", check: "golangci-lint run" });
  return { criteria, settings: ["go.mod", "go.work", ...(isLinted ? [".golangci.*"] : [])] };
}
