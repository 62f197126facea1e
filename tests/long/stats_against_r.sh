#!/usr/bin/env bash
# stats_against_r.sh [SEED...]: compares `numerus stats` with R and its packages on fresh data.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
(($#)) || set -- {1..10}
for seed in "$@"; do
  echo "Seed $seed"
  Rscript tests/apps/stats/reference/make_reference.R "$seed" "$folder"
  NUMERUS_R_CASES=$folder build/tests/apps_tests --gtest_filter='StatsReference.MatchesR*' \
    --gtest_brief=1
done
tests/benchmarks/mixed.sh insteval
