#!/bin/sh
# `mission tick` exits 0 while there is a step to take, and its last line is the command that takes it.
while step=$(mission tick --wait); code=$?; [ $code = 0 ]; do
  sh -c "$(echo "$step" | tail -n 1)"
done
echo "$step"
# It exits 3 at DONE, and 2 if BLOCKED.
[ $code = 3 ] || exit $code
