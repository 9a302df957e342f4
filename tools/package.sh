#!/usr/bin/env bash
# package.sh deb|archive BUILD_FOLDER OUTPUT_FOLDER
# Packs the `nexa` of a finished build, and prints the path of the package. Compiles nothing.
set -euo pipefail
shopt -s inherit_errexit
umask 022

if [[ $# != 3 || ! $1 =~ ^(deb|archive)$ ]]; then
  echo "usage: $0 deb|archive BUILD_FOLDER OUTPUT_FOLDER" >&2
  exit 2
fi
build=$(realpath -e "$2")
mkdir -p "$3"
output=$(realpath "$3")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# stage PREFIX ZSH_FOLDER
stage() {
  local prefix=$1 shell path
  cmake --install "$build" --component command --strip --prefix "$prefix" >/dev/null
  local -A completions=([bash]=bash-completion/completions/nexa [zsh]=zsh/$2/_nexa
    [fish]=fish/vendor_completions.d/nexa.fish)
  for shell in "${!completions[@]}"; do
    path=$prefix/share/${completions[$shell]}
    mkdir -p "${path%/*}"
    "$prefix/bin/nexa" completion "$shell" >"$path"
  done
}

deb() {
  local root=debian/nexa architecture linked
  architecture=$(dpkg --print-architecture)
  stage "$work/$root/usr" vendor-completions
  cp $root/usr/share/doc/nexa/{LICENSE,copyright}
  mkdir $root/DEBIAN
  touch debian/control # dpkg-shlibdeps runs only in a source package.
  linked=$(dpkg-shlibdeps -O $root/usr/bin/nexa)
  # The libraries that are opened on first use are named here, because the binary does not name them.
  cat >$root/DEBIAN/control <<CONTROL
Package: nexa
Version: $version
Architecture: $architecture
Maintainer: The Nexa project
Installed-Size: $(du -sk --apparent-size $root/usr | cut -f1)
Depends: ${linked#shlibs:Depends=}, libcurl4 (>= 7.80), libedit2, libmd4c0, libpq5, ca-certificates
Recommends: bubblewrap, python3
Suggests: postgresql, sqlite3
Section: interpreters
Priority: optional
Description: language for LLM agents whose programs survive kill -9
 A resumed Nexa program repeats no side effect in silence, and asks for no
 recorded model reply again. Runs are kept in SQLite or PostgreSQL.
 .
 Sandboxed tools need bubblewrap, and Python blocks need python3.
CONTROL
  (cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  package=$output/nexa_${version}_$architecture.deb
  dpkg-deb --root-owner-group -Zgzip --build $root "$package" >/dev/null
}

# newest_version PREFIX FILE...: of the symbol versions, such as GLIBC_2.36, that the files ask for.
newest_version() {
  objdump --private-headers "${@:2}" | sed -n "s/.* $1_\([0-9.]*\)$/\1/p" | sort -V | tail -1
}

archive() {
  local name library
  name=nexa-$version-linux-$(uname -m)
  stage "$work/$name" site-functions
  mkdir -p "$name/lib/nexa"
  # md4c is opened on first use, so ldd does not list it. Like the others, it needs only the C and C++ runtimes.
  for library in $(ldd "$name/bin/nexa" | awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }') \
    "$(c++ -print-file-name=libmd4c.so.0)"; do
    install -m 644 "$library" "$name/lib/nexa/"
  done
  # shellcheck disable=SC2016 # The loader expands it.
  patchelf --set-rpath '$ORIGIN/../lib/nexa' "$name/bin/nexa"
  local binaries=("$name/bin/nexa" "$name"/lib/nexa/*)
  cat >"$name/README" <<README
Nexa $version

Run bin/nexa from here, link to it from a folder on your PATH, or copy bin, lib and share into ~/.local.
The manual, the examples and the licences are in share/doc/nexa.

It needs Linux on $(uname -m), with glibc $(newest_version GLIBC "${binaries[@]}") and a libstdc++ that has GLIBCXX_$(newest_version GLIBCXX "${binaries[@]}"), or later ones.
It takes these from the system when a program first uses them:

  For                          It needs                On Debian
  Models and other HTTP        libcurl 7.80 or later   libcurl4 ca-certificates
  PostgreSQL                   libpq                   libpq5
  Line editing in nexa chat    libedit                 libedit2
  The sandbox                  bwrap                   bubblewrap
  Python blocks and tools      python3                 python3
README
  package=$output/$name.tar.gz
  tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "$package" "$name"
}

"$1"
echo "$package"
