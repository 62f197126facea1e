#!/usr/bin/env bash
# The README's commands on fMRIPrep's default space, with a local server in place of TemplateFlow. Then
# the carried atlas beside ANTs' registration, and the output folders through the BIDS validator.
set -euo pipefail
source tests/support/real_data.sh
python=${NUMERUS_PYTHON:-build/peers/bin/python}
if [[ -z ${NUMERUS_PYTHON:-} ]]; then
  /usr/bin/python3 -m venv build/peers
  "$python" -m pip install --quiet antspyx bids-validator-deno
fi
"$python" -B tests/long/spaces.py "$data"
