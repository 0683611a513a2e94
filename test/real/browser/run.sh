#!/usr/bin/env bash
# Opens the report in Debian's Chromium and Firefox, and checks the GitHub Actions example with actionlint.
# With SCREENSHOTS=DIR, it saves a picture of each page there.
set -euo pipefail
cd "$(dirname "$0")/../../.."

. test/support/install.sh
apt_install chromium chromium
apt_install firefox-esr firefox-esr fonts-dejavu-core
tools="$PWD/node_modules/.cache/actionlint"
conda_install "$tools" actionlint actionlint

"$tools/bin/actionlint" examples/github-actions/*.yml
node scripts/ensure-built.mjs
CHROMIUM="$(command -v chromium)" FIREFOX="$(command -v firefox-esr)" npx vitest run --config test/real/browser/vitest.config.mjs "$@"
