#!/usr/bin/env bash
# distortion.sh: field maps and opposite pairs, on known fields and on real scans.
set -euo pipefail
source tests/support/real_data.sh
/usr/bin/python3 -B tests/long/distortion.py "$data"
