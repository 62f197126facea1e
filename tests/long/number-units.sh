#!/usr/bin/env bash
# Runs the quick preset of number-units and checks its targets, its memory, and that bfloat16 gives
# the shares of float32. Results stay in the folder named by the first argument, if there is one.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
out=${1:-$scratch}
program=build/bin/numerus-number-units

/usr/bin/time -o "$scratch/usage" -f '%e %M %U %S' "$program" run --preset quick --out "$out/quick"
# The first seed's steps are kept, so this only reports on them.
mkdir -p "$out/auto"
cp -a "$out/quick/." "$out/auto"
"$program" select --seeds 1 --out "$out/auto" > /dev/null
"$program" select --seeds 1 --precision float32 --out "$out/float32" > /dev/null

read -r seconds kilobytes user system < "$scratch/usage"
echo "The quick preset took $seconds s ($user s user, $system s system) and $kilobytes KB."
awk -F '\t' -v seconds="$seconds" -v kilobytes="$kilobytes" '
  function check(passed, target) {
    print (passed ? "ok      " : "FAILED  ") target
    if (!passed) failed = 1
  }
  FNR == 1 { file++ }
  file == 1 { quick[$1] = $3 + 0 }
  file == 2 { auto[$1] = $3 + 0 }
  file == 3 { exact[$1] = $3 + 0 }
  END {
    check(seconds < 300, "under 5 minutes")
    check(kilobytes < 1.5e9 / 1024, "under 1.5 GB")
    check(quick["selective_conv5"] >= 5 && quick["selective_conv5"] <= 10, "conv5 has 5 to 10%")
    check(quick["falls_with_depth"] == 3, "the share falls with depth")
    for (k = 2; k <= 5; k++) {
      layer = "conv" k
      share = quick["selective_" layer]
      check(quick["with_perimeter_" layer] < share, layer " is lower with the perimeter set")
      check(quick["selective_at_10_" layer] > share, layer " is higher at 10 images")
      check(quick["shuffled_" layer] < 1.5, layer " is at chance under shuffled labels")
      for (kind = 0; kind < 2; kind++) {
        name = (kind ? "with_perimeter_" : "selective_") layer
        check(exact[name] > 0 && (auto[name] - exact[name]) ^ 2 < 0.1 ^ 2,
              sprintf("%s is %.2f%%, and %.2f%% in float32", name, auto[name], exact[name]))
      }
    }
    exit failed
  }' "$out"/{quick,auto,float32}/results.tsv
