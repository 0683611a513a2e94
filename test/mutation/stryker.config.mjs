export default {
  mutate: ["packages/{core,tick}/src/**/*.ts"],
  ignorePatterns: ["/*", "!/packages", "/packages/*", "!/packages/core", "!/packages/tick"],
  plugins: ["./test/mutation/story-runner.mjs"],
  testRunner: "stories",
  coverageAnalysis: "perTest",
  disableTypeChecks: false,
  concurrency: 2,
  // Endless loops are caught by Stryker's hit limit. A busy machine must not pass for a kill.
  timeoutMS: 60_000,
  reporters: ["progress-append-only", "clear-text", "html", "json"],
  clearTextReporter: { reportTests: false, logTests: false },
  thresholds: { break: 90 },
};
