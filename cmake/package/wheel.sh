#!/usr/bin/env bash
# wheel.sh BUILD_FOLDER: builds the manylinux_2_28 wheels, one for Python 3.11 and one for all later
# versions, and prints their paths.
set -euo pipefail
shopt -s inherit_errexit
source=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1/wheel"
build=$(cd "$1" && pwd)
work=$build/wheel
tools=$work/env

create() { micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"; }

make_tools() {
  create "$tools" --file "$source/cmake/package/wheel.yml"
  create "$work/later" python=3.12 pip
  "$tools/bin/pip" install --quiet auditwheel
  # GNU's OpenMP, which the other builds use too, in place of LLVM's.
  ln -sf libgomp.so.1.0.0 "$tools/lib/libgomp.so.1"
  # Highway takes its 16-bit floats from a newer libgcc than the platform has, so it gets its own.
  patchelf --set-soname libgcc_hwy.so.1 --output "$tools/lib/libgcc_hwy.so.1" "$tools/lib/libgcc_s.so.1"
  local highway
  highway=$(realpath "$tools/lib/libhwy.so")
  patchelf --replace-needed libgcc_s.so.1 libgcc_hwy.so.1 --output "$highway.new" "$highway"
  mv "$highway.new" "$highway"
  # auditwheel would take this version's name for a demand on the platform's libgcc.
  LC_ALL=C sed -i 's/GCC_12\.0\.0/HWY_12.0.0/' "$highway" "$tools/lib/libgcc_hwy.so.1"
  cp "$source/cmake/package/wheel.yml" "$work/made-from.yml"
}

# The terms of every package that a bundled library or a compiled header may come from.
gather_licenses() {
  local folder
  rm -rf "$work/licenses"
  mkdir "$work/licenses"
  sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$tools"/conda-meta/*.json |
    while read -r folder; do
      [[ ! -d $folder/info/licenses ]] || cp -rL "$folder/info/licenses" "$work/licenses/${folder##*/}"
    done
}

unset LD_LIBRARY_PATH LD_PRELOAD CFLAGS CXXFLAGS
export PATH=$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig
export CC=$tools/bin/cc CXX=$tools/bin/c++
# The platform's C++ runtime is too old, and a second shared one would clash with it.
export LDFLAGS="-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,--as-needed"
if ! cmp -s "$source/cmake/package/wheel.yml" "$work/made-from.yml"; then
  rm -rf "${work:?}"/*
  make_tools >&2
fi
gather_licenses
rm -rf "$work/plain" "$build"/numerus_neuro-*.whl
for python in "$tools" "$work/later"; do
  "$python/bin/pip" install --quiet nanobind scikit-build-core
  # Both share a build folder, so the libraries compile once.
  rm -f "$work/build/CMakeCache.txt"
  "$python/bin/pip" wheel "$source" --no-deps --no-build-isolation --wheel-dir "$work/plain" \
    -Cbuild-dir="$work/build" -Ccmake.define.NUMERUS_MANYLINUX=ON
done >&2
auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir "$build" "$work"/plain/*.whl >&2
ls "$build"/numerus_neuro-*.whl
