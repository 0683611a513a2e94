#!/usr/bin/env bash
# Starts PostgreSQL and Temporal on loopback, runs a small fleet to its end, and removes it all.
set -euo pipefail
cd "$(dirname "$0")"

pg=$(pg_config --bindir 2>/dev/null) || true
[ -x "$pg/initdb" ] || { echo "This needs PostgreSQL: apt-get install postgresql, or brew install postgresql." >&2; exit 1; }
command -v temporal >/dev/null || {
  echo "This needs the Temporal CLI: brew install temporal, or temporalio-cli from conda-forge." >&2
  exit 1
}
if [ ! -d node_modules/mission-ledger ]; then
  echo "Installing, once…"
  [ -d ../../node_modules ] || (cd ../.. && npm ci --no-audit --no-fund)
  # A packed copy of this repository. docs/reference/compatibility.md says how to install it in a project of your own.
  npm install --no-save --install-links --no-audit --no-fund --loglevel=error ../..
fi

FLEET_HOME=$(mktemp -d)
temporal=
finish() {
  if [ -n "$temporal" ]; then kill "$temporal" 2>/dev/null && wait "$temporal" || true; fi
  postgres pg_ctl stop -D data -m fast >/dev/null 2>&1 || true
  rm -rf "$FLEET_HOME"
}
postgres() (
  cd "$FLEET_HOME/postgres"
  # It refuses to run as root.
  if [ "$(id -u)" = 0 ]; then runuser -u nobody -- "$pg/$1" "${@:2}"; else "$pg/$1" "${@:2}"; fi
)
free_port() { node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close() })'; }
trap finish EXIT

echo "Starting PostgreSQL, Temporal and two workers…"
pg_port=$(free_port) temporal_port=$(free_port) ui_port=$(free_port)
export FLEET_HOME TEMPORAL_ADDRESS="127.0.0.1:$temporal_port" DATABASE_URL="postgres://fleet@127.0.0.1:$pg_port/postgres"
# So that the private checkouts go with the rest.
export XDG_CACHE_HOME="$FLEET_HOME/cache"
# The agent and the checks are this example's own scripts, so it runs without bubblewrap too. Leave the sandbox on for a real agent.
export MISSION_SANDBOX=off
PGPASSWORD=$(node -p 'crypto.randomUUID()')
export PGPASSWORD

mkdir -m 700 "$FLEET_HOME/postgres"
echo "$PGPASSWORD" >"$FLEET_HOME/postgres/password"
if [ "$(id -u)" = 0 ]; then chmod 711 "$FLEET_HOME" && chown -R nobody "$FLEET_HOME/postgres"; fi
postgres initdb -D data -U fleet --auth=scram-sha-256 --pwfile=password --encoding=UTF8 --locale=C --no-sync >/dev/null
postgres pg_ctl start -D data -l log -o "-h 127.0.0.1 -p $pg_port -k ''" >/dev/null

temporal server start-dev --ip 127.0.0.1 --port "$temporal_port" --ui-port "$ui_port" >"$FLEET_HOME/temporal.log" 2>&1 &
temporal=$!
until temporal operator namespace describe --namespace default >/dev/null 2>&1; do
  kill -0 "$temporal" 2>/dev/null || { cat "$FLEET_HOME/temporal.log" >&2; exit 1; }
  sleep 0.5
done

echo "Temporal's pages are at http://127.0.0.1:$ui_port while this runs."
node fleet.mjs
if [ "${1:-}" = --keep ]; then read -rp "Press Enter to end it all. "; fi
