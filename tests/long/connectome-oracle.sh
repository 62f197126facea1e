#!/usr/bin/env bash
# Compares `numerus fmri connectome` with its definition on random runs.
set -euo pipefail
PYTHONPATH=tests/benchmarks "${NUMERUS_PYTHON:-/usr/bin/python3}" -B tests/long/connectome_runs.py "${RUNS:-200}"
