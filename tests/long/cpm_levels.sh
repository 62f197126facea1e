#!/usr/bin/env bash
# False positives and power of CPM under confounds, families and sites, in 4,000 simulated cohorts each.
set -euo pipefail
NUMERUS_SIMULATED_COHORTS=4000 build/tests/libstats_tests \
  --gtest_filter='CpmFalsePositives.*:CpmPower.*' --gtest_brief=1
