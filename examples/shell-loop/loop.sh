#!/bin/sh
# `mission tick` exits 0 while there is a step to take, and its last line is the command that takes it.
while step=$(mission tick); do
  sh -c "$(echo "$step" | tail -n 1)"
done
echo "$step"
