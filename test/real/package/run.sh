#!/usr/bin/env bash
# Checks the built package as it would be published: the programs of release 0.2, its recorded API, its manifest and its types.
set -euo pipefail
export MISSION_SANDBOX=off
here=$(cd "$(dirname "$0")" && pwd)
npm ci --prefix "$here" --no-audit --no-fund >/dev/null
cd "$here/../../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

npm pack --pack-destination "$work" >/dev/null 2>&1
node_modules/.bin/tsx "$here/released-programs.mjs"
node "$here/api-report.mjs" "$@"
"$here/node_modules/.bin/publint" run --strict "$work"/*.tgz
"$here/node_modules/.bin/attw" --profile esm-only --format ascii "$work"/*.tgz
