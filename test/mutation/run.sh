#!/usr/bin/env bash
# Mutation testing of core and tick. Arguments go to Stryker, such as --mutate packages/core/src/hold.ts
set -euo pipefail
cd "$(dirname "$0")/../.."
npm ci --prefix test/mutation --no-audit --no-fund
exec test/mutation/node_modules/.bin/stryker run test/mutation/stryker.config.mjs "$@"
