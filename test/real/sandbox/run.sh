#!/usr/bin/env bash
# Tests the sandbox: its walls, and real work inside it. Arguments go to vitest.
# The tests run in a network namespace with loopback alone, so all that they can reach is their own.
set -euo pipefail
cd "$(dirname "$0")/../../.."
. test/support/install.sh

apt_install bwrap bubblewrap
apt_install ip iproute2
apt_install curl curl
apt_install chromium chromium
apt_install ssh-keygen openssh-client
apt_install /usr/bin/python3 python3
apt_install cc gcc libc6-dev
apt_install pg_ctlcluster postgresql
tools="$PWD/node_modules/.cache/sandbox-tools"
conda_install "$tools" go go-nocgo
if ! rust=$(rustc --print sysroot 2>/dev/null) || [ "$rust" = /usr ]; then
  rust="$tools-rust"
  conda_install "$rust" cargo rust
fi
node scripts/ensure-built.mjs

# Outside /tmp, which a sandbox covers anyway.
home=$(mktemp -d /var/tmp/mission-sandbox-XXXXXX)
trap 'rm -rf "$home"' EXIT
# 203.0.113.0/24 is set aside for examples. Here it stands for the public internet.
printf '%s\n' '127.0.0.1 localhost loopback.test' '203.0.113.7 public.test other.test' '10.9.8.7 intranet.test' >"$home/hosts"
env -i SANDBOX_TESTS_ISOLATED=1 HOME="$home" TMPDIR="$home" LANG=C.UTF-8 NO_COLOR=1 GO="$tools/go" RUST="$rust" \
  PATH="$(dirname "$(command -v node)"):/usr/sbin:/usr/bin:/sbin:/bin" \
  unshare --map-root-user --net --mount sh -ec '
    ip link set lo up
    ip route add local 203.0.113.0/24 dev lo
    ip route add local 10.9.8.0/24 dev lo
    mount --bind "$HOME/hosts" /etc/hosts
    exec "$@"' sh node node_modules/vitest/vitest.mjs run --config test/real/sandbox/vitest.config.mjs "$@"
