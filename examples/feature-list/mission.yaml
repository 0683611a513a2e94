mission: Build every feature in features.json, each with tests of its own
criteria:
  - id: tests
    check: npm test
  - id: features
    title: Features that are not finished
    description: >-
      Take the first feature that is missing. Export it by its name from src/NAME.js, and write test/NAME.test.js,
      with edge cases beyond the listed examples. One finished feature is a good sprint.
    measure: node scripts/missing.js
    count: "^MISSING "
    target: "== 0"
  - id: test-quality
    description: Read the new tests as a reviewer would, and add the cases that they miss.
    review: Do the new tests cover the edge cases that matter?
protect: [package.json, features.json, scripts/**, { path: test/**, allowNew: true }]
constraints: [No dependencies]
context: [features.json]
agent: claude
budget: { sprints: 12, usd: 5 }
policy: { gapsPerGoal: 1 } # so that the review comes after the features, and doesn't take turns with them
