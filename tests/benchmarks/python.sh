#!/usr/bin/env bash
# python.sh [import] [cpm] [masker] [stats]: the Python package beside the library, nilearn,
# pingouin and statsmodels.
set -euo pipefail
build/venv/bin/pip install --quiet pingouin statsmodels
build/venv/bin/python -B tests/benchmarks/python_package.py "$@"
