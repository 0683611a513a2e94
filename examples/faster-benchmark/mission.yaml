mission: Make dedupe fast enough for large mailing lists, with the same answers
criteria:
  - id: tests
    check: npm test
  - id: time
    title: The time that dedupe takes, as a multiple of a sort
    measure: node bench/run.js
    target: "<= 5"
    timeout: 2m
protect: [package.json, bench/**, { path: test/**, allowNew: true }]
constraints: [No dependencies, No special cases for the benchmark's data]
agent: claude
budget: { sprints: 10, usd: 5 }
