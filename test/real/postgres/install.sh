#!/usr/bin/env bash
# Installs Debian's PostgreSQL and PgBouncer unless they are here already.
set -euo pipefail
. "$(dirname "$0")/../../support/install.sh"
apt_install "$(pg_config --bindir 2>/dev/null)/initdb" postgresql
apt_install pgbouncer pgbouncer
