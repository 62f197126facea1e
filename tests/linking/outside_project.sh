#!/usr/bin/env bash
# outside_project.sh STEP BUILD_FOLDER: uses Numerus as another project would.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$2
work=$build/tests/linking/work
prefix=$work/prefix
mkdir -p "$work"

# cmake_project SOURCE_FOLDER PACKAGES [OPTION...]: builds it, allowed to look only for PACKAGES.
cmake_project() {
  local folder=$work/${1##*/}
  # The build type None sets no optimization, which compiles fastest.
  cmake -S "$1" -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=None -DALLOWED_PACKAGES="$2" \
    -DCMAKE_PROJECT_my_tool_INCLUDE="$source/tests/linking/audit.cmake" "${@:3}"
  cmake --build "$folder" --parallel "$(nproc)"
}

check_example() { bash "$source/tests/linking/check_example.sh" "$1" "$work/$1/my_tool"; }

use_pkg_config() {
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name numerus.pc)"):${PKG_CONFIG_PATH:-}
  export PKG_CONFIG_PATH
}

case $1 in
  install)
    rm -rf "$prefix" "$work"/{staged,find-package,components,pkg-config}
    for component in libraries programs; do
      cmake --install "$build" --prefix "$work/staged" --component $component >/dev/null
    done
    # Every later step then shows that the prefix can be moved.
    mv "$work/staged" "$prefix"
    if grep -rF --include='*.cmake' --include='*.pc' -e "$source/" -e "$build/" "$prefix"; then
      exit 1
    fi
    for program in "$build"/bin/numerus*; do
      [[ ! -e $program ]] || "$prefix/bin/${program##*/}" --help >/dev/null
    done
    ;;
  find-package)
    cmake_project "$source/examples/$1" "numerus;OpenMP;Armadillo;hwy" -DCMAKE_PREFIX_PATH="$prefix"
    check_example "$1"
    ;;
  components)
    cmake_project "$source/tests/linking/$1" "" -DCMAKE_PREFIX_PATH="$prefix" -DPARTS="$3"
    ;;
  fetch-content)
    # A repository of the working tree. It is kept, so a second run rebuilds only what changed.
    git init --quiet --bare "$work/numerus.git"
    snapshot() { git -C "$source" --git-dir="$work/numerus.git" --work-tree=. "$@"; }
    snapshot add --all CMakeLists.txt cmake libstats apps examples tests
    snapshot -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false \
      commit --quiet --allow-empty --no-verify --message snapshot
    cmake_project "$source/examples/$1" "Git;OpenMP;Armadillo;Boost;boost_headers;hwy" \
      -DNUMERUS_URL="file://$work/numerus.git" -DNUMERUS_COMMIT="$(snapshot rev-parse HEAD)"
    check_example "$1"
    if grep -e -Werror "$work/$1/build.ninja"; then exit 1; fi
    # The example installs nothing itself, so anything installed would be ours.
    rm -rf "$work/unwanted"
    cmake --install "$work/$1" --prefix "$work/unwanted"
    [[ ! -e $work/unwanted ]]
    ;;
  pkg-config)
    use_pkg_config
    cp -r "$source/examples/$1" "$work"
    make -C "$work/$1"
    check_example "$1"
    ;;
  shared-library)
    # Fails if any object is not position-independent, or needs a library that numerus.pc lacks.
    use_pkg_config
    read -ra flags <<<"$(pkg-config --libs numerus)"
    "$CXX" -shared -o "$work/plugin.so" -Wl,-z,defs -Wl,-z,text \
      -Wl,--whole-archive -lnumerus_stats -lnumerus_core -Wl,--no-whole-archive "${flags[@]}"
    ;;
  headers)
    use_pkg_config
    read -ra flags <<<"$(pkg-config --cflags numerus)"
    find "$prefix" -regex '.*/\(core\|stats\|tables\)/[^/]*hpp' -printf '#include "%p"\n' | sort |
      "$CXX" -std=c++17 -pedantic-errors -Wall -Wextra -Werror -fsyntax-only "${flags[@]}" -x c++ -
    ;;
  *) exit 2 ;;
esac
