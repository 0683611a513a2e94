import { statSync } from "node:fs";
import { join } from "node:path";
import { isExecutable } from "@mission-ledger/system/files";
import { type Proposal, type Survey, TESTS } from "./survey.ts";

export function proposeForMaven(survey: Survey): Proposal | undefined {
  if (!survey.has("pom.xml")) return undefined;
  // Maven skips the modules that depend on one with a failing test, and their tests would seem to be lost.
  const check = `${wrapperOr(survey, "mvnw", "mvn")} --batch-mode --quiet test -Dmaven.test.failure.ignore=true`;
  return {
    criteria: [{ ...TESTS, check, junit: "**/target/surefire-reports/TEST-*.xml" }],
    settings: [...survey.matching(/(?:^|\/)pom\.xml$|^\.mvn\/wrapper\/.*\.properties$/), ".mvn/*.config", ".mvn/*.xml"],
    outputs: ["target/"],
  };
}

/** A project that has both builds needs its tests run only once. */
export function proposeForGradle(survey: Survey): Proposal | undefined {
  if (survey.matching(/^(?:build|settings)\.gradle(?:\.kts)?$/).length === 0 || survey.has("pom.xml")) return undefined;
  // A cached result is no new reading, and a daemon would outlive its checkout.
  const check = `${wrapperOr(survey, "gradlew", "gradle")} test --continue --no-build-cache --no-daemon --quiet`;
  return {
    criteria: [{ ...TESTS, check, junit: "**/build/test-results/**/TEST-*.xml" }],
    settings: [
      ...survey.matching(/\.gradle(?:\.kts)?$|^gradle\/(?:wrapper\/.*\.properties|[^/]*\.toml)$/),
      "gradle.properties",
    ],
    outputs: ["build/", ".gradle/"],
  };
}

function wrapperOr(survey: Survey, wrapper: string, program: string): string {
  if (!survey.isShared(wrapper)) return program;
  // One that was committed on Windows can't be run by its name.
  return isExecutable(statSync(join(survey.root, wrapper)).mode) ? `./${wrapper}` : `sh ${wrapper}`;
}
