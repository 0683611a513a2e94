#!/usr/bin/env bash
# Installs the package in each way that people do, outside the checkout, and runs a mission with it.
# The git installs take the last commit, not the working tree.
set -euo pipefail
export MISSION_SANDBOX=off
checkout=$(cd "$(dirname "$0")/../../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/cache"
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error
# npm run puts the checkout's own tools on the PATH, which would hide a missing one.
PATH=$(tr ':' '\n' <<<"$PATH" | grep -v '/node_modules/\.bin$' | paste -sd:)

runs_a_mission() {
  local how=$1 folder
  shift
  folder=$(mktemp -d "$work/mission.XXXX")
  printf 'mission: Make it\ncriteria: [{ id: made, check: test -f made }]\nagent: touch made\n' >"$folder/mission.yaml"
  (cd "$folder" && git init --quiet && "$@" approve --by tester >/dev/null && "$@" run >log 2>&1 && test -f made) || {
    cat "$folder/log" >&2
    exit 1
  }
  echo "ok: $how"
}

installs_locally() {
  local how=$1 folder
  folder=$(mktemp -d "$work/consumer.XXXX")
  cd "$folder"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install "$2" >/dev/null
  runs_a_mission "$how" "$folder/node_modules/.bin/mission"
  test ! -e node_modules/pg -a ! -e node_modules/@temporalio
  cp "$checkout/test/real/install/consumer.ts" .
  node "$checkout/node_modules/typescript/bin/tsc" --strict --exactOptionalPropertyTypes --noUncheckedIndexedAccess \
    --module nodenext --target es2022 consumer.ts
  node consumer.js
  echo "ok: a strict TypeScript consumer, $how"
}

cd "$checkout"
npm pack --pack-destination "$work" >/dev/null
tarball=$(echo "$work"/mission-ledger-*.tgz)
if tar -tzf "$tarball" | grep -vE '^package/(dist/.*\.(c?js|d\.ts|txt|md)|package\.json|mission\.schema\.json|README\.md|CHANGELOG\.md|LICENSE)$'; then
  echo "The tarball holds the files above, which no user needs." >&2
  exit 1
fi

installs_locally "from the tarball" "$tarball"
cd "$work"
npm install --global --prefix "$work/global" "$tarball" >/dev/null
runs_a_mission "from the tarball, with -g" "$work/global/bin/mission"
runs_a_mission "from the tarball, with npx" npx --yes --package "$tarball" mission

installs_locally "from git" "git+file://$checkout"
cd "$work"
npm install --global --install-links --prefix "$work/global-git" "git+file://$checkout" >/dev/null
runs_a_mission "from git, with -g --install-links" "$work/global-git/bin/mission"
