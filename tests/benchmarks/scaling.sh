#!/usr/bin/env bash
# Times every command and main library call on a small input, a usual one, and ten times that.
exec "${NUMERUS_PYTHON:-/usr/bin/python3}" "$(dirname "$0")/scaling.py" "$@"
