#!/usr/bin/env bash
# Runs a command where no model provider can be reached: in a new network namespace with loopback alone,
# with an empty environment and a temporary home.
set -euo pipefail

# Not in /tmp, which hosts' own sandboxes leave writable.
home=$(mktemp -d -p /var/tmp)
trap 'rm -rf "$home"' EXIT
env -i HOST_TESTS_ISOLATED=1 HOME="$home" TMPDIR="$home" LANG=C.UTF-8 NO_COLOR=1 PATH="$(dirname "$(command -v node)"):/usr/sbin:/usr/bin:/sbin:/bin" \
  unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
