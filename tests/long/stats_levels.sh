#!/usr/bin/env bash
# The simulations of level and coverage, with a hundred times the studies of the quick tests.
set -euo pipefail
NUMERUS_SIMULATION_MULTIPLE=100 build/tests/libstats_tests --gtest_filter='LevelAndCoverage.*' \
  --gtest_brief=1
