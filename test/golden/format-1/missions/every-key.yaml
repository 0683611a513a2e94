$schema: ./mission.schema.json
mission: |
  Strict types, without breaking anything.
  Ünïcode and "quotes" stay as they are: ≤ 🙂
criteria:
  - { id: tests, check: npm test, retries: 1, timeout: 90s }
  - id: type-errors
    title: No errors under strict
    description: Casts to any don't count as a fix.
    measure: npx tsc --noEmit --strict
    count: "error TS"
    target: "== 0"
  - { id: "p50:ms", measure: node bench.mjs, target: ≤ 70.50, step: 2, confirm: 3 }
  - id: coverage
    measure: cat coverage
    target: >= 90
  - { id: readme, review: Can a newcomer follow the README? }
protect: [README.md, "**/*.snap", "!test/tmp/**", { path: test/**, allowNew: true }]
constraints: [No new dependencies]
context: [README.md]
mode: spoon-fed
agent: { use: claude, args: [--model, haiku] }
commit: false
rollback: false
budget: { sprints: 40, usd: 20.5, tokens: 3000000, deadline: "2099-01-31T18:00:00+02:00" }
policy: { gapsPerGoal: 2, attemptsPerGap: 4, maxRetired: 5, maxAborted: 6, maxHandouts: 7, sprintTimeout: 1h30m, cadence: 2 hours }
