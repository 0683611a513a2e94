mission: Bring minimist up to our style, without breaking it
criteria:
  - id: still-works
    check: node --test parses.test.js
  - id: formatted
    check: biome format index.js
  - id: lint-findings
    measure: biome lint --reporter=github --max-diagnostics=none index.js
    count: "^::(error|warning|notice)"
    target: "== 0"
protect: [parses.test.js, biome.json]
agent: sh agent.sh
policy: { attemptsPerGap: 3 }
