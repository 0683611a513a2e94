#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../../.."
exec npx vitest run --config test/real/examples/vitest.config.mjs "$@"
