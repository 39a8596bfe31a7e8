#!/usr/bin/env bash
# fresh.sh [12|13] [--without-conda]: follows the README in a bare Debian that has only git, and this machine's
# micromamba if it has one. It needs root, and clones what is committed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

suite=bookworm
micromamba=$(type -P micromamba) || true
for word in "$@"; do
  case $word in
    12) suite=bookworm ;;
    13) suite=trixie ;;
    --without-conda) micromamba= ;;
    *) echo "usage: ./dev fresh [12|13] [--without-conda]" >&2 && exit 2 ;;
  esac
done

tree=$(mktemp -d -p "${TMPDIR:-/var/tmp}" spry-fresh-XXXXXX)
trap 'rm -rf --one-file-system "$tree"' EXIT
chmod 755 "$tree"
echo "Making a bare $suite in $tree" >&2
debootstrap --variant=minbase --include=git "$suite" "$tree" >/dev/null

# An installed Debian has its security updates, and Debian 12 has LLVM 22 only there.
read -r _ mirror _ <"$tree/etc/apt/sources.list"
echo "deb $mirror-security $suite-security main" >>"$tree/etc/apt/sources.list"
cp /etc/hosts "$tree/etc/"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$tree/usr/sbin/policy-rc.d" # No package starts a service.
# The tree trusts the certificates that this machine does.
install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$tree/etc/ssl/certs/ca-certificates.crt"
[[ ! -d /usr/local/share/ca-certificates ]] || cp -RL /usr/local/share/ca-certificates "$tree/usr/local/share/"
[[ -z $micromamba ]] || install "$micromamba" "$tree/usr/local/bin/"
git -c safe.directory='*' bundle create -q "$tree/root/spry.bundle" HEAD

# The manual is tried before `./dev test` can install anything that it might lack.
cat >"$tree/root/follow.sh" <<'SCRIPT'
cd && git -c advice.detachedHead=false clone -q spry.bundle spry && cd spry
./dev demo
test -s build/demo.png
./dev build test_docs
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error -R '^docs\.'
./dev test
SCRIPT

# The mounts belong to a namespace that ends with its first process, so none is left when the tree is removed.
# shellcheck disable=SC2016
unshare --mount --pid --fork --kill-child sh -ec '
  mount -t proc proc "$1/proc" && mount --rbind /dev "$1/dev" && mount --rbind /sys "$1/sys"
  exec chroot "$1" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/usr/sbin bash -eux /root/follow.sh
' sh "$tree"
echo "The README works on a bare $suite, $([[ -n $micromamba ]] && echo with || echo without) micromamba."
