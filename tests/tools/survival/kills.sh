# A job that loses any of its processes at any moment fails, and leaves nothing behind.
# SLUICE_TEST_KILLS says how many jobs to try.
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts
mkdir job
cd job
TMPDIR=$PWD python3 "$SOURCE/tests/tools/survival/kills.py" "$PROGRAMS/standard/programs/circuit" \
    "${SLUICE_TEST_KILLS:-40}" "${SLUICE_TEST_SEED:-1}"
expect_equal "$(ls -A)" ''
