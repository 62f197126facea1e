#!/usr/bin/env bash
# False positives of CPM under confounds, families and sites, in 1,000 simulated cohorts each.
set -euo pipefail
NUMERUS_SIMULATED_COHORTS=1000 build/tests/libstats_tests --gtest_filter='CpmFalsePositives.*' \
  --gtest_brief=1
