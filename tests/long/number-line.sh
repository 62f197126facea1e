#!/usr/bin/env bash
# The quick preset of the number line study, against its targets.
set -euo pipefail
out=${1:-}
if [ -z "$out" ]; then
  out=$(mktemp -d)
  trap 'rm -rf "$out"' EXIT
fi
build/bin/numerus number-line run --preset quick --threads 2 --out "$out"

awk -F '\t' -v seconds=$SECONDS '
  function expect(holds, target) { if (!holds) { print "Missed: " target; missed = 1 } }
  $3 != "n/a" { value[$1] = $3 + 0 }
  END {
    expect(seconds <= 300, "5 minutes on two cores; it took " seconds " s")
    expect("line_action_error" in value && value["line_action_error"] <= 0.05, "5% wrong actions")
    expect(value["line_r"] >= 0.97, "r of 0.97 with number")
    expect(value["line_ordered"] >= 29, "29 rising steps")
    expect(value["line_pc1"] > 0.99, "99% of the variance on the line")
    expect(value["line_r"] > value["control_untrained_r"], "a higher r than the untrained encoder")
    expect(value["line_action_error"] < value["control_intensity_action_error"],
           "fewer wrong actions than summed intensity")
    exit missed
  }' "$out/results.tsv"
