import type { Criterion } from "@mission-ledger/core/schema/mission";
import { JUNIT, type Proposal, type Survey, shellPath, TESTS } from "./survey.ts";

/** There is no `setup`: each command restores its packages, into folders that the build goes on to change. */
export function proposeForDotnet(survey: Survey): Proposal | undefined {
  const [main] = [...survey.matching(/^[^/]*\.slnx?$/), ...survey.matching(/^[^/]*\.[cf]sproj$/)];
  if (main === undefined) return undefined;
  const projects = survey.matching(/\.[cf]sproj$|(?:^|\/)Directory\.\w+\.(?:props|targets)$/);
  const packages = survey.read(...projects);
  const reported = /JunitXml\.TestLogger/i.test(packages);
  const criterion = /Microsoft\.NET\.Test\.Sdk|\b(?:xunit|nunit|mstest)\b/i.test(packages)
    ? {
        ...TESTS,
        check: `dotnet test ${shellPath(main)}${reported ? " --logger junit" : ""}`,
        ...(reported && { junit: "**/TestResults/*.xml" }),
      }
    : { id: "build", title: "It builds", check: `dotnet build ${shellPath(main)}` };
  return {
    criteria: [criterion],
    settings: [main, ...projects, "Directory.Build.props", "Directory.Build.targets", "global.json", "*.runsettings"],
    outputs: ["bin/", "obj/"],
  };
}

export function proposeForPhp(survey: Survey): Proposal | undefined {
  if (!survey.has("composer.json")) return undefined;
  const manifest = survey.read("composer.json");
  const needs = (name: string): boolean => new RegExp(`"${name}"\\s*:`).test(manifest);
  const runner = needs("pestphp/pest") ? "pest" : needs("phpunit/phpunit") && "phpunit";
  const criteria: Criterion[] = [];
  if (runner) criteria.push({ ...TESTS, check: `vendor/bin/${runner} --log-junit ${JUNIT}`, junit: JUNIT });
  else if (needs("test")) criteria.push({ ...TESTS, check: "composer run-script test" });
  const phpstan = needs("phpstan/phpstan") ? survey.matching(/^phpstan[^/]*\.neon(?:\.dist)?$/) : [];
  if (phpstan.length > 0)
    criteria.push({ id: "types", title: "No type errors", check: "vendor/bin/phpstan analyse --no-progress" });
  return {
    criteria,
    settings: ["composer.json", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml", ...phpstan],
    setup: criteria.length > 0 ? [survey.fromTop(survey.root, "composer install --no-interaction --no-progress")] : [],
  };
}
