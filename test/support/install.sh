# Suites run side by side, and neither package manager may run twice at once.
one_at_a_time() { flock "${TMPDIR:-/tmp}/mission-ledger-install-$(id -u).lock" "$@"; }

# apt_install PROGRAM PACKAGE...: installs Debian's packages, unless the program is there.
apt_install() {
  ! PATH="$PATH:/usr/sbin:/sbin" command -v "$1" >/dev/null || return 0
  shift
  if [ "$(id -u)" = 0 ]; then local as_root=(env); else local as_root=(sudo); fi
  one_at_a_time "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
    sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"' sh "$@"
}

# conda_install PREFIX PROGRAM PACKAGE...: makes a prefix from conda-forge's packages, unless it has the program.
conda_install() {
  [ -x "$1/bin/$2" ] ||
    one_at_a_time micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$1" "${@:3}"
}
