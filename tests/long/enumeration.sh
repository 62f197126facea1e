#!/usr/bin/env bash
# The quick preset of the enumeration study, against its targets.
set -euo pipefail
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

SECONDS=0
build/bin/numerus enumeration run --preset quick --threads 2 --out "$out"
awk -F '\t' -v seconds="$SECONDS" '
  function expect(holds, target) {
    printf "%s: %s\n", holds ? "met" : "MISSED", target
    if (!holds) failed = 1
  }
  { measured[$1] = $3 + 0 }
  END {
    dbn = measured["dbn_accuracy_a"]
    first = measured["first_layer_accuracy_a"]
    pixels = measured["pixels_accuracy_a"]
    expect(measured["hcnn_accuracy_a"] >= 0.97, "the HCNN reaches 97%")
    expect(dbn >= 0.55 && dbn <= 0.63, "the DBN reaches 55 to 63%")
    expect(0.1 < pixels && pixels < first && first < dbn, "chance < pixels < layer 1 < layer 2")
    expect(seconds <= 300, "at most 300 s (" seconds " s)")
    exit failed
  }' "$out/results.tsv"
