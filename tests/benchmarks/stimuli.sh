#!/usr/bin/env bash
# Times every stimulus set on one thread, and the set `standard` beside NumPy.
set -euo pipefail
table=$(build/tests/stimuli_benchmark)
peer=$("${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/stimuli.py")
echo "$table"
awk -v peer="$peer" '$1 == "standard" {
  printf "standard: Numerus %.1f, NumPy %.0f: %.0f times as fast\n", $2, peer, peer / $2
}' <<<"$table"
