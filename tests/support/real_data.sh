# shellcheck shell=bash
# Sets $data to the folder of real data, or ends the script that sources this.
data=${NUMERUS_TEST_DATA:-../shared/data}
if [[ ! -d $data ]]; then
  echo "Skipped: set NUMERUS_TEST_DATA to the folder of real data."
  exit
fi
