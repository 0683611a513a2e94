#!/usr/bin/env bash
# Installs Debian's PostgreSQL and PgBouncer unless they are here already.
set -euo pipefail
if ! [ -x "$(pg_config --bindir 2>/dev/null)/initdb" ] || ! PATH="$PATH:/usr/sbin" command -v pgbouncer >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql pgbouncer
fi
