#!/usr/bin/env bash
# The last commit builds and passes its tests in the environment of environment.yml, and so with
# new compilers and LibTorch 2. Needs micromamba. A second run builds only what has changed.
set -euo pipefail
checkout=$PWD
work=$checkout/build/conda
environment=$work/environment

action=create
[[ ! -d $environment ]] || action=install
micromamba $action --quiet --yes --prefix "$environment" --file environment.yml

git init --quiet "$work/numerus"
cd "$work/numerus"
git fetch --quiet "$checkout" HEAD
git reset --quiet --hard FETCH_HEAD
NUMERUS_TEST_DATA=${NUMERUS_TEST_DATA:-$checkout/../shared/data} \
  micromamba run --prefix "$environment" ./run test

# A machine with Debian's packages could hide what the environment lacks. Only glibc may be its own.
if ldd build/bin/* | grep -F '=>' | grep -vF "=> $environment/" |
  grep -vE '^\s(lib(anl|c|m|mvec|dl|pthread|resolv|rt|util)\.so|/lib)'; then
  exit 1
fi
if ninja -C build -t deps | grep -m 5 '^ */usr/'; then exit 1; fi
ldd "$environment/lib/libblas.so.3" | grep -E 'libg?omp'
