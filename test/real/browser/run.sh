#!/usr/bin/env bash
# Opens the report in Debian's Chromium and Firefox, and checks the GitHub Actions example with actionlint.
# With SCREENSHOTS=DIR, it saves a picture of each page there.
set -euo pipefail
cd "$(dirname "$0")/../../.."

if ! command -v chromium >/dev/null || ! command -v firefox-esr >/dev/null; then
  if [ "$(id -u)" = 0 ]; then as_root=(env); else as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium firefox-esr fonts-dejavu-core
fi
tools="$PWD/node_modules/.cache/actionlint"
[ -x "$tools/bin/actionlint" ] || micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge actionlint

"$tools/bin/actionlint" examples/github-actions/*.yml
node scripts/ensure-built.mjs
CHROMIUM="$(command -v chromium)" FIREFOX="$(command -v firefox-esr)" npx vitest run --config test/real/browser/vitest.config.mjs "$@"
