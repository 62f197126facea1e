#!/usr/bin/env bash
# mixed.sh [JOB...]: times mixed models beside lmerTest and lme4. Numerus is timed as a whole process,
# and R without starting up or loading packages. 
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
Rscript "$(dirname "$0")/mixed.R" "$folder" "$@"
