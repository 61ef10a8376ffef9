#!/usr/bin/env bash
# The one step of ./dev that runs as root: installs the Debian packages named.
set -euo pipefail

# One unreachable source must not stop the others from serving.
apt-get update -qq || true

# Debian's package would otherwise make a permanent server and start it.
if [[ " $* " == *" postgresql "* ]]; then
    no_cluster=/etc/postgresql-common/createcluster.d/stampede.conf
    trap 'rm -f "$no_cluster"' EXIT
    mkdir -p "${no_cluster%/*}"
    echo 'create_main_cluster = false' >"$no_cluster"
fi

DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
    --no-install-recommends "$@"
