# apt_install PROGRAM PACKAGE...: installs Debian's packages, unless the program is there.
apt_install() {
  ! PATH="$PATH:/usr/sbin:/sbin" command -v "$1" >/dev/null || return 0
  shift
  if [ "$(id -u)" = 0 ]; then local as_root=(env); else local as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
