#!/usr/bin/env bash
# check_example.sh NAME PROGRAM: runs an example. If the docs name examples/NAME, they must also
# show what it prints.
set -euo pipefail
output=$("$2")
echo "$output"
[[ -n $output ]]

cd "$(dirname "$0")/../.."
mapfile -t pages < <(grep -rlsF "examples/$1" docs)
if ((${#pages[@]})) && [[ $(cat "${pages[@]}") != *"$output"* ]]; then
  echo "This output is not in ${pages[*]}." >&2
  exit 1
fi
