#!/usr/bin/env bash
set -euo pipefail
export MISSION_SANDBOX=off
cd "$(dirname "$0")/../../.."
exec npx vitest run --config test/real/examples/vitest.config.mjs "$@"
