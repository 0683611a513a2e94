mission: Write the three pages of the manual
criteria:
  - { id: install, check: test -s install.md }
  - { id: pricing, check: test -s pricing.md }
  - { id: usage, check: test -s usage.md }
policy:
  gapsPerGoal: 1
  attemptsPerGap: 2
  # A gap that one goal failed on waits for a person.
  rounds: 1
  # So does the whole night, after three failed goals in a row.
  maxRetired: 3
agent: sh agent.sh
