#!/bin/sh
# `mission tick` exits 0 while there is a step to take, and its last line is the command that takes it.
while :; do
  step=$(mission tick --wait) || { status=$?; break; }
  sh -c "$(echo "$step" | tail -n 1)"
done
echo "$step"
# 3 is DONE, and 2 is BLOCKED.
[ "$status" = 3 ] || exit "$status"
