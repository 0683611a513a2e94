# Saved on Windows
agent: codex
rollback: worse
criteria:
  - &first
    id: one
    measure: |
      echo 1
      echo 2
    target: "<2"

mission: Line ends change nothing
protect:
  - test
