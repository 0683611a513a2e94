#!/usr/bin/env bash
# The session tests against the real OMP, with a stand-in for the model. It installs 1.5 GB. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/omp

. test/support/install.sh
apt_install ip iproute2
if ! cmp -s "$here/package-lock.json" "$here/node_modules/installed-lock.json"; then
  # Not npm ci, which refuses a lock file that lacks the optional builds for other platforms.
  npm install --no-save --prefix "$here" --no-audit --no-fund --loglevel=error
  cp "$here/package-lock.json" "$here/node_modules/installed-lock.json"
fi
node scripts/ensure-built.mjs
exec bash test/real/hosts/isolated.sh node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
