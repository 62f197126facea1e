#!/usr/bin/env bash
# False positives and power of CPM and the edge tests, in 4,000 simulated cohorts of each design,
# and the coverage of intervals, in 2,000.
set -euo pipefail
NUMERUS_SIMULATED_COHORTS=4000 build/tests/libstats_tests \
  --gtest_filter='CpmFalsePositives.*:CpmPower.*:EdgeFalsePositives.*:AccuracyCoverage.*' --gtest_brief=1
