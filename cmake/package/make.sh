#!/usr/bin/env bash
# make.sh BUILD_FOLDER: packs a Debian build with every library that it loads, glibc included, and
# prints the tarball's path. launcher.cpp explains how the programs start.
set -euo pipefail
shopt -s inherit_errexit
unset LD_LIBRARY_PATH LD_PRELOAD
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)

setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

name=numerus-$(setting CMAKE_PROJECT_VERSION)-linux-$(uname -m)
root=$build/package/$name
libraries=$root/lib/numerus
programs=$root/libexec/numerus
licenses=$root/share/doc/numerus/licenses
declare -A system_file bundled

# Notes which file the system gives to each library that a program or library loads.
locate_libraries() {
  local soname file
  while read -r soname _ file _; do
    [[ $file != /* || -v system_file[$soname] ]] || system_file[$soname]=$(realpath "$file")
  done < <(ldd "$1")
}

# Debian links LibTorch to OpenCV, FFmpeg and Qt, some 200 libraries, and calls none of them.
drop_unused() {
  local file
  for file in $(ldd -u "$1" | grep -o '/.*'); do echo "--remove-needed ${file##*/}"; done |
    xargs -r patchelf "$1"
}

bundle() {
  [[ ! -v bundled[$1] ]] || return 0
  bundled[$1]=${system_file[$1]}
  cp "${system_file[$1]}" "$libraries/$1"
  [[ $1 != libtorch* ]] || drop_unused "$libraries/$1"
  bundle_needs "$libraries/$1"
}

bundle_needs() {
  local soname
  for soname in $(patchelf --print-needed "$1"); do
    [[ $soname == "${loader##*/}" ]] || bundle "$soname"
  done
}

add_program() {
  mv "$root/bin/$1" "$programs"
  locate_libraries "$programs/$1"
  bundle_needs "$programs/$1"
  patchelf --remove-rpath "$programs/$1"
  ln -s ../../../bin/.loader "$programs/loader/$1"
  cp "$build/package/launcher" "$root/bin/$1"
}

# A library that no program names, since it is loaded while they run.
add_library() {
  local soname
  soname=$(patchelf --print-soname "$1")
  system_file[$soname]=$(realpath "$1")
  locate_libraries "$1"
  bundle "$soname"
}

# The packages of the bundled libraries, and those whose headers or archives are compiled in.
packages() {
  local file
  for file in "${bundled[@]}"; do echo "*${file#/usr}"; done | xargs dpkg-query -S | cut -d: -f1
  grep -E '^(build|fmri|preprocess|nets):' "$source/cmake/packages.txt" | grep -oE '[^ ]+-dev\b'
  dpkg-query -S /usr/include/boost/version.hpp | cut -d: -f1
}

add_licenses() {
  local all package
  all=$(packages | sort -u)
  cp -rL /usr/share/common-licenses "$licenses"
  for package in $all; do cp "/usr/share/doc/$package/copyright" "$licenses/$package.txt"; done
  {
    printf 'package\tversion\tdebian_source_package\n'
    # shellcheck disable=SC2016 # The fields are dpkg's.
    xargs dpkg-query -Wf '${Package}\t${Version}\t${source:Package}\n' <<<"$all"
  } >"$licenses/packages.tsv"
}

rm -rf "$root"
cmake --install "$build" --prefix "$root" --strip >/dev/null
mkdir -p "$libraries" "$programs/loader" "$licenses"
loader=$(patchelf --print-interpreter "$root/bin/numerus")
cp "$loader" "$root/bin/.loader"
for program in "$root"/bin/*; do add_program "${program##*/}"; done
add_library "$(setting NUMERUS_HDF5_LIBRARY)"
# A site's own plug-ins, for name lookup or monitoring, ask for these, and they must match the libc.
for part in anl.so.1 dl.so.2 pthread.so.0 resolv.so.2 rt.so.1 util.so.1; do
  add_library "$(dirname "${bundled[libc.so.6]}")/lib$part"
done
add_licenses
# Fails on any symbol that no library defines.
for program in "$root"/bin/*; do LD_BIND_NOW=1 "$program" --help >/dev/null; done

tar -C "$build/package" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
  -czf "$build/$name.tar.gz" "$name"
echo "$build/$name.tar.gz"
