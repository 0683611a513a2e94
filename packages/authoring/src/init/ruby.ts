import type { Criterion } from "@mission-ledger/core/schema/mission";
import { JUNIT, LINT, type Proposal, type Survey, TESTS } from "./survey.ts";

/** Gems that are missing go into the checkout, and never among the person's own. */
const INSTALL = "(bundle check || { bundle config set --local path vendor/bundle && bundle install; })";

export function proposeForRuby(survey: Survey): Proposal | undefined {
  if (!survey.has("Gemfile")) return undefined;
  const gemspecs = survey.matching(/^[^/]*\.gemspec$/);
  const gems = survey.read("Gemfile", "Gemfile.lock", ...gemspecs);
  const criteria: Criterion[] = [];
  const settings = ["Gemfile", ...gemspecs];
  const hasSpecs = survey.matching(/^spec\/.*_spec\.rb$/).length > 0;
  if (hasSpecs) {
    const reported = /\brspec_junit_formatter\b/.test(gems);
    const check = `bundle exec rspec${reported ? ` --format progress --format RspecJunitFormatter --out ${JUNIT}` : ""}`;
    criteria.push({ ...TESTS, check, ...(reported && { junit: JUNIT }) });
    settings.push(".rspec", ".rspec-local");
  }
  if (
    survey.matching(/^test\/(?:.*\/)?(?:test_[^/]*|[^/]*_test|spec_[^/]*)\.rb$/).length > 0 &&
    survey.has("Rakefile")
  ) {
    const check = survey.isShared("bin/rails") ? "bin/rails test" : "bundle exec rake test";
    criteria.push({ id: hasSpecs ? "unit-tests" : "tests", title: "The tests pass", check });
    settings.push("Rakefile", ...survey.matching(/\.rake$/));
  }
  if (survey.has(".rubocop.yml") && /\brubocop\b/.test(gems)) {
    criteria.push({ ...LINT, check: "bundle exec rubocop" });
    settings.push(".rubocop.yml", ".rubocop_todo.yml");
  }
  const isUncounted = hasSpecs && !criteria[0]?.junit;
  return {
    criteria,
    settings,
    setup: [survey.fromTop(survey.root, INSTALL)],
    notes: isUncounted ? ["With rspec_junit_formatter in the Gemfile, each failing test would be counted."] : [],
  };
}
