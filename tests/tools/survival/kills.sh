# A job that loses any of its processes at any moment fails, and leaves nothing behind.
# SLUICE_TEST_KILLS says how many jobs to try.
# test: timeout=1200
source "$SOURCE/tests/tools/mpirun/lib.bash"

# Pretended hosts need an interface, so they get a network of their own.
if [[ ${1-} == inside ]]; then
    ip -batch - <<'END'
link set lo up
link add near up type veth peer name far
link set far up
address add 192.0.2.1/24 dev near
END
    is_running() { ip -o link show near | grep -q 'state UP'; }
    eventually 5 is_running
    pretend_hosts
elif unshare --net true 2>/dev/null; then
    unshare --net bash "$SOURCE/tests/tools/survival/kills.sh" inside
    exit
fi

mkdir job
cd job
TMPDIR=$PWD python3 "$SOURCE/tests/tools/survival/kills.py" "$PROGRAMS/standard/programs/circuit" \
    "${SLUICE_TEST_KILLS:-40}" "${SLUICE_TEST_SEED:-1}"
expect_equal "$(ls -A)" ''
