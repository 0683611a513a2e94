mission: Work through the to-do list
criteria:
  - id: todos
    measure: cat todo.txt
    count: "^TODO"
    target: "== 0"
# Stands in for a coding agent: it ticks off the first item that is left.
agent: awk '!ticked && sub(/^TODO/, "DONE") { ticked = 1 } 1' todo.txt > next && mv next todo.txt
