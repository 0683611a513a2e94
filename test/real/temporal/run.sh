#!/usr/bin/env bash
# Tests against a real Temporal dev server and PostgreSQL, which they start on loopback and end, and then
# examples/fleet, as it is and as release 0.2 had it. Arguments go to vitest, and leave the examples out.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/temporal
export MISSION_SANDBOX=off

. test/support/install.sh
apt_install bwrap bubblewrap
bash test/real/postgres/install.sh
if ! command -v temporal >/dev/null; then
  tools="${TMPDIR:-/tmp}/mission-ledger-temporal-cli"
  conda_install "$tools" temporal temporalio-cli
  PATH="$PATH:$tools/bin"
fi
node scripts/ensure-built.mjs
# A packed copy, as a user has it. Through a link, the workflow would be bundled with a second copy of Temporal's SDK.
(cd "$here" && rm -rf node_modules/mission-ledger && npm install --no-save --install-links --no-audit --no-fund --loglevel=error ../../..)

node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
if [ $# = 0 ]; then
  rm -rf examples/fleet/node_modules/mission-ledger
  bash examples/fleet/start.sh
  released=$(mktemp -d)
  trap 'rm -rf "$released"' EXIT
  git archive d6cc8d3:examples/fleet | tar -x -C "$released"
  ln -s "$PWD/$here/node_modules" "$released/node_modules"
  bash "$released/start.sh"
fi
