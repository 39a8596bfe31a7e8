#!/usr/bin/env bash
# archive.sh BUILD: packs a build with the libraries that it needs, to be unpacked anywhere.
set -euo pipefail
readonly build=$1 debian_12_glibc=2.36
name=$("$build/bin/spry" --version | tr ' ' -)-linux-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for component in libraries command development archive; do
  DESTDIR='' cmake --install "$build" --prefix "$stage/$name" --component $component --strip >/dev/null
done
tar -C "$stage" --owner=0 --group=0 --sort=name -c "$name" | xz -T0 -3 >"$build/$name.tar.xz"

glibc=$(find "$stage" -type f \( -name spry -path '*/bin/*' -o -name 'lib*.so*' \) -exec readelf --version-info {} + |
  grep -o 'GLIBC_[0-9.]*[0-9]' | cut -d _ -f 2 | sort -V | tail -n 1)
echo "$build/$name.tar.xz needs glibc $glibc or later."
if [[ $(printf '%s\n' "$glibc" $debian_12_glibc | sort -V | tail -n 1) != "$debian_12_glibc" ]]; then
  echo "Build it on Debian 12 for one that runs with glibc $debian_12_glibc." >&2
fi
