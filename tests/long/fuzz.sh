#!/usr/bin/env bash
# fuzz.sh [TARGET...]: runs each parser under libFuzzer, ASan and UBSan for NUMERUS_FUZZ_SECONDS
# (30). The corpus grows in build/fuzz/corpus. A finding is left in build/fuzz/findings, and
# `NUMERUS_FUZZ_TARGET=TARGET ./fuzz FILE` in build/fuzz repeats it.
set -euo pipefail
cmake -S tests/fuzz -B build/fuzz -G Ninja -DCMAKE_C_COMPILER=clang-22 \
  -DCMAKE_CXX_COMPILER=clang++-22 --log-level=WARNING >/dev/null
cmake --build build/fuzz
rm -rf build/fuzz/seeds
/usr/bin/python3 tests/fuzz/seeds.py build/fuzz/seeds "$PWD/build/bin/numerus"

home=$PWD/build/fuzz
work=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$work"' EXIT
cd "$home/seeds"
(($#)) || set -- *
cd "$work"
ln -s "$home/seeds" seeds
mkdir -p "$home/findings"
status=0
for target in "$@"; do
  mkdir -p "$home/corpus/$target"
  # No input of 16 kB may take a gigabyte, or ten seconds.
  if NUMERUS_FUZZ_TARGET=$target OMP_NUM_THREADS=1 ASAN_OPTIONS=malloc_context_size=0 \
    "$home/fuzz" "$home/corpus/$target" "seeds/$target" -max_len=16384 -len_control=10 -malloc_limit_mb=1024 \
    -timeout=10 -max_total_time="${NUMERUS_FUZZ_SECONDS:-30}" \
    -artifact_prefix="$home/findings/$target-" >"$home/$target.log" 2>&1; then
    echo "$target: $(tail -n 1 "$home/$target.log")"
  else
    echo "$target: FAILED; see $home/$target.log"
    status=1
  fi
done
exit $status
