# shellcheck shell=bash
# Sourced by ./dev: installs packages from apt and from conda-forge.

# shellcheck disable=SC2034
readonly conda_needed="micromamba, mamba or conda, and conda-forge within its reach"
as_root=()
((EUID == 0)) || as_root=(sudo)
has_lists=false

fail() {
  echo "dev: $*" >&2
  exit 2
}

uses_apt() { command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

update_lists() {
  ! $has_lists || return 0
  has_lists=true
  # One source that is out of reach need not stop the others.
  "${as_root[@]}" apt-get update -qq || echo "Going on with the lists that apt has." >&2
}

# Whether each package is installed, or can be.
apt_has() {
  uses_apt || return 1
  local package
  for package in "$@"; do
    ! is_installed "$package" || continue
    update_lists
    [[ $(LC_ALL=C apt-cache policy "^${package//+/\\+}\$") =~ Candidate:\ [0-9] ]] || return 1
  done
}

install_packages() {
  if ! uses_apt; then
    echo "This is not Debian. Your system's equivalents of these packages are needed: $*" >&2
    return
  fi
  local package missing=() unknown=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || command -v sudo >/dev/null || fail "run this as root first: apt-get install ${missing[*]}"
  for package in "${missing[@]}"; do
    apt_has "$package" || unknown+=("$package")
  done
  ((${#unknown[@]} == 0)) || fail "apt has no ${unknown[*]} here. Add a repository that has: https://apt.llvm.org for" \
    "LLVM's tools, and on Ubuntu \"universe\" for the rest."
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" ||
    fail "apt could not install these, for the reason above: ${missing[*]}"
}

# conda_install PREFIX [OPTION...] PACKAGE...: fails where there is no installer, or the packages cannot be had.
# It does nothing if PREFIX already holds the same. The packages' licences are kept in PREFIX/notices.
conda_install() {
  local prefix=$1 installer record unpacked
  shift
  [[ -f $prefix/installed.txt && $(<"$prefix/installed.txt") == "$*" ]] && return
  installer=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $installer ]] || return 1
  echo "Installing $* in $prefix" >&2
  rm -rf "$prefix"
  "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || return 1
  mkdir -p "$prefix/notices"
  for record in "$prefix"/conda-meta/*.json; do
    unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",\?$/\1/p' "$record")
    [[ ! -d $unpacked/info/licenses ]] || cp -R "$unpacked/info/licenses" "$prefix/notices/$(basename -s .json "$record")"
  done
  echo "$*" >"$prefix/installed.txt"
}
