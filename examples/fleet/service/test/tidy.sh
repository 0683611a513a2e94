# Passes once the service prints nothing for debugging.
! grep -n 'set -x' serve.sh
