#!/usr/bin/env bash
# Tests against the real agent hosts, with a stand-in for the model. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/hosts

. test/support/install.sh
apt_install ip iproute2
apt_install bwrap bubblewrap
for program in tmux curl openssl; do apt_install $program $program; done
if ! cmp -s "$here/package-lock.json" "$here/node_modules/installed-lock.json"; then
  # pi asks for a newer Node than the one that installs it. It is run with the pinned one.
  npm ci --prefix "$here" --no-audit --no-fund --loglevel=error
  cp "$here/package-lock.json" "$here/node_modules/installed-lock.json"
fi
node scripts/ensure-built.mjs
exec bash "$here/isolated.sh" node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
