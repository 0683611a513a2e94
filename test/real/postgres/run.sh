#!/usr/bin/env bash
# Tests against real PostgreSQL servers, which they start on loopback and end. Arguments go to vitest.
set -euo pipefail
export MISSION_SANDBOX=off
cd "$(dirname "$0")/../../.."

bash test/real/postgres/install.sh
node scripts/ensure-built.mjs
exec node node_modules/vitest/vitest.mjs run --config test/real/postgres/vitest.config.mjs "$@"
