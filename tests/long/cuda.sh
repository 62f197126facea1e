#!/usr/bin/env bash
# Trains and tests each network on a GPU, compares it with the CPU, and times it beside PyTorch.
# NUMERUS_PYTHON names a Python whose PyTorch has CUDA. `cuda.sh cpu` rehearses the script itself.
set -euo pipefail
device=${1:-cuda}
python=${NUMERUS_PYTHON:-/usr/bin/python3}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

if ! build/bin/numerus number-units select --device "$device" --numbers 1,2 --images 2 --seeds 1 \
  --out "$out/probe" >"$out/said" 2>&1; then
  grep "finds no GPU" "$out/said" || { cat "$out/said" && exit 1; }
  echo "Skipped: this needs a GPU, and a build against a LibTorch with CUDA."
  exit
fi
build/tests/nets_tests --gtest_brief=1 --gtest_filter='Gpu.*'

# compare 'FINDING=TOLERANCE ...' COMMAND...: long training takes another path on each device.
compare() {
  for each in cpu "$device"; do
    build/bin/numerus "${@:2}" --device "$each" --precision float32 --out "$out/$2-$each" >/dev/null
  done
  awk -F '\t' -v wanted="$1" -v device="$device" '
    NR == FNR { on_cpu[$1] = $3; next }
    { there[$1] = $3 }
    END {
      for (k = split(wanted, rules, " "); k > 0; k--) {
        split(rules[k], rule, "=")
        name = rule[1]
        agrees = there[name] ~ /[0-9]/ && (there[name] - on_cpu[name]) ^ 2 <= rule[2] ^ 2
        printf "%s %s: %.4g on the CPU, %.4g on %s\n", agrees ? "ok    " : "FAILED", name,
          on_cpu[name], there[name], device
        if (!agrees) failed = 1
      }
      exit failed
    }' "$out/$2-cpu/results.tsv" "$out/$2-$device/results.tsv"
}
compare 'hcnn_accuracy_a=0.03 dbn_accuracy_a=0.03 pixels_accuracy_a=0.01' enumeration run
compare 'line_action_error=0.03 line_r=0.02' number-line run --parts ascent
compare 'selective_conv2=0.1 selective_conv5=0.1 weber_any_conv5=0.02' \
  number-units retest --images 10 --seeds 1

"$python" tests/benchmarks/counting.py build/tests/counting_benchmark 45000 2 float32 "$device"
for precision in float32 bfloat16; do
  "$python" tests/benchmarks/line_step.py build/tests/line_step_benchmark $precision "$device"
done
bash tests/benchmarks/number_units.sh 20 "$device"
