#!/usr/bin/env bash
# Runs missions on a git that is new enough for reftable, and for hooks in its config.
# NEW_GIT may name a conda prefix that has one already. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."

. test/support/install.sh
export NEW_GIT="${NEW_GIT:-$PWD/node_modules/.cache/new-git}"
conda_install "$NEW_GIT" git 'git>=2.56'
node scripts/ensure-built.mjs
node node_modules/vitest/vitest.mjs run --config test/real/git/vitest.config.mjs "$@"
