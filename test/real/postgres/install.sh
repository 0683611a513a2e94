#!/usr/bin/env bash
# Installs Debian's PostgreSQL unless a server is here already.
set -euo pipefail
if ! [ -x "$(pg_config --bindir 2>/dev/null)/initdb" ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql
fi
