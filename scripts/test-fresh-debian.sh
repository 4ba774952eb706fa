#!/usr/bin/env bash
# Runs the README's two commands on the last commit, in a minimal Debian root with nothing installed
# by hand. It takes root. That system has no conda or Java, so their tests are skipped there.
#
# Usage: scripts/test-fresh-debian.sh [SUITE]     (default: bookworm)
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"

((EUID == 0)) || die "making a Debian root takes root"
install_packages debootstrap git

root=$(mktemp -d "${TMPDIR:-/var/tmp}/envpack-debian-XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

step "Making a minimal Debian root"
debootstrap --variant=minbase "${1:-bookworm}" "$root" >/dev/null
cp /etc/hosts "$root/etc/hosts"
git -C "$repository" archive --prefix=envpack/ HEAD | tar -xf - -C "$root/root"

# The mounts end with the namespace. The tests make namespaces too, for which / must be a mount.
# shellcheck disable=SC2016
unshare --mount sh -euc '
  mount --bind "$1" "$1"
  mount --rbind /dev "$1/dev"
  mount -t proc proc "$1/proc"
  exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    sh -euc "cd /root/envpack; scripts/quickstart.sh; scripts/test.sh"
' sh "$root"
step "Both commands passed in a fresh Debian root"
