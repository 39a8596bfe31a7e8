#!/usr/bin/env bash
# installed.sh SOURCE BUILD LIBDIR VERSION: installs a build, moves the tree, and uses it in each way that users can.
set -euo pipefail
readonly source=$1 build=$2 libdir=$3 version=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export SPRY_CACHE=$scratch/cache SPRY_DEVICE=cpu,vulkan

expect() {
  [[ $2 == "$3" ]] && return
  printf '%s: expected "%s", but got "%s"\n' "$1" "$2" "$3" >&2
  exit 1
}

# By components, which leaves alone the install_manifest.txt of a real installation.
for component in libraries command development archive; do
  DESTDIR='' "$CMAKE" --install "$build" --prefix "$scratch/first" --component $component >/dev/null
done
readonly prefix=$scratch/moved
mv first "$prefix"
PATH=$prefix/bin:$PATH
expect "the version" "spry $version" "$(spry --version)"
expect "paths of the build" "" "$({
  readelf -d "$prefix/bin/spry" "$prefix/$libdir"/*.so
  cat "$prefix/$libdir"/{cmake/spry,pkgconfig}/*
} | grep -F -e "$source/" -e "$build/" -e "$scratch/first")"

expect "libraries that are not carried" "" "$(ldd "$prefix/bin/spry" | grep ' => ' | grep -vF "=> $prefix/" |
  grep -vE 'lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|zstd)\.so')"
expect "names that a host's Khronos tools have too" "" "$(find "$prefix/$libdir" -name 'libspry-*' \
  -exec nm --dynamic --defined-only --format=just-symbols {} + | grep -E '^[^/]*(spv|glslang)' | grep -v ^__wrap_)"

exports() { nm --dynamic --defined-only --demangle "$prefix/$libdir/$1" | cut -d ' ' -f 3-; }
expect "foreign exports" "" "$(exports libspry.so | grep -v 'spry::')"
expect "internal exports" "" "$(exports libspry.so | grep -E '^spry::([a-z]+|[A-Za-z]+State)::' |
  grep -vE '^spry::(detail|vulkan|webgpu)::')"
expect "C++ exports of the CUDA library" "" "$(exports libspry_cuda.so | grep '::')"

# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/spry"
completed() {
  export COMP_CWORD=$#
  # shellcheck disable=SC2034
  COMP_WORDS=(spry "$@")
  _spry
  echo "${COMPREPLY[*]}"
}
expect "subcommands" "compare compile" "$(completed comp)"
expect "options" "--subgroup-size" "$(completed run saxpy.comp --subg)"
expect "file names, left to the shell" "" "$(completed run '')"

cp -R "$source/tests/package/consumer" "my project"
cp "$prefix"/share/doc/spry/examples/saxpy.{cpp,comp} "my project"
cd "my project"
"$CMAKE" -S . -B build "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
"$CMAKE" --build build
build/saxpy
expect "the embedded shader" 42 "$(build/embedded)"
expect "steps with nothing changed" "" "$("$CMAKE" --build build | grep -E 'Embedding|Building')"
echo 'const int units = 3;' >parts/units.glsl
"$CMAKE" --build build
expect "the shader after a change two includes down" 43 "$(build/embedded)"

export PKG_CONFIG_PATH=$prefix/$libdir/pkgconfig
read -r -a flags <<<"$CXXFLAGS $("$PKG_CONFIG" --cflags --libs spry)"
"$CXX" -std=c++20 saxpy.cpp -o saxpy "${flags[@]}"
LD_LIBRARY_PATH=$("$PKG_CONFIG" --variable=libdir spry) ./saxpy

if command -v clang-22 >/dev/null; then
  printf '#include <cuda_runtime_api.h>\nint main(void) { return cudaGetLastError(); }\n' >host.c
  spry cc host.c -o host
  ./host
fi
