#!/usr/bin/env bash
# Reads the output of the real compilers, linters and test runners, and tries to get round them, under the missions that `init` proposes.
# READER_TOOLS may name a conda prefix that has them already. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/readers

. test/support/install.sh
export READER_TOOLS="${READER_TOOLS:-$PWD/node_modules/.cache/reader-tools}"
conda_install "$READER_TOOLS" cargo python ruff mypy pytest go rust
if ! cmp -s "$here/package-lock.json" "$here/node_modules/installed-lock.json"; then
  (cd "$here" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error && cp package-lock.json node_modules/installed-lock.json)
fi
node scripts/ensure-built.mjs
node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
