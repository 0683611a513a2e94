mission: Make the code pass under strict TypeScript, without changing what it does
setup: npm ci
criteria:
  - id: tests
    check: npm test
  # It passes today, so reaching for one of these is a regression.
  - id: no-escapes
    description: Give the real type, or use unknown and narrow it.
    check: "! grep -rnwE 'any|@ts-ignore|@ts-nocheck|@ts-expect-error' src"
  - id: type-errors
    title: No errors under strict
    description: Where a value may be missing, handle that case. A cast or a ! is not a fix.
    measure: npx tsc --noEmit --strict
    count: "error TS"
    invalid: tsc
    target: "== 0"
protect: [package.json, tsconfig.json, { path: test/**, allowNew: true }]
constraints: [No new dependencies]
agent: claude
budget: { sprints: 10, usd: 5 }
