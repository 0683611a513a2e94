# Suites run side by side, and neither package manager may run twice at once. A program is looked for under the lock
# too, since it appears before the rest of what another suite is installing.

# wait_for_turn MANAGER: holds that manager's lock until the subshell ends.
wait_for_turn() {
  exec 9>"${TMPDIR:-/tmp}/mission-ledger-$1-$(id -u).lock"
  flock 9
}

# apt_install PROGRAM PACKAGE...: installs Debian's packages, unless the program is there.
apt_install() (
  wait_for_turn apt
  ! PATH="$PATH:/usr/sbin:/sbin" command -v "$1" >/dev/null || return 0
  shift
  if [ "$(id -u)" = 0 ]; then as_root=(env); else as_root=(sudo); fi
  # A server that a package starts must not inherit the lock.
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
    sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"' sh "$@" 9>&-
)

# conda_install PREFIX PROGRAM PACKAGE...: makes a prefix from conda-forge's packages, unless it has the program.
conda_install() (
  wait_for_turn conda
  [ -x "$1/bin/$2" ] || micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$1" "${@:3}"
)
