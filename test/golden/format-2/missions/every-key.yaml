version: 2
mission: Strict types, and an importer that takes semicolons
setup: npm ci
carry: [.env.test]
criteria:
  - { id: tests, check: npx vitest run --reporter=junit --outputFile=junit.xml, junit: junit.xml, retries: 1 }
  - { id: types, measure: npx tsc --noEmit --strict, count: error TS, invalid: tsc, target: "== 0" }
  - { id: coverage, measure: npm run -s coverage, extract: 'Lines\s*: ([\d.]+)%', target: ">= 90", step: 2 }
  - { id: speed, measure: node bench.mjs, json: results.0.mean, target: "< 0.5", confirm: 3, timeout: 90s }
  - { id: semicolons, title: Semicolons, description: Commas still work., judge: The importer accepts semicolons. }
  - { id: readme, review: Can a newcomer follow the README? }
protect: [package.json, "!test/tmp/**", { path: test/**, allowNew: true }]
constraints: [No new dependencies]
context: [README.md]
mode: spoon-fed
agent: [{ use: claude, args: [--model, haiku] }, { acp: opencode acp, allow: [make *] }, ./my-agent.sh]
judge: codex
commit: true
commitMessage: "fix({gap}): {summary}"
rollback: worse
budget: { sprints: 40, usd: 20.5, tokens: 3000000, deadline: "2099-01-31T18:00:00+02:00" }
policy:
  parallel: 2
  patience: 9
  outage: 2h
  gapsPerGoal: 2
  attemptsPerGap: 4
  maxRetired: 5
  maxAborted: 6
  maxHandouts: 7
  sprintTimeout: 1h30m
  cadence: 2 hours
