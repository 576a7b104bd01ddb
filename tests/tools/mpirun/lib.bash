# What mpirun's tests share, on top of ../lib.bash.
source "$SOURCE/tests/tools/lib.bash"
export act=$PROGRAMS/standard/programs/act

# eventually SECONDS COMMAND...
eventually() {
    local tries
    for ((tries = $1 * 50; tries > 0; tries--)); do
        if "${@:2}"; then return; fi
        sleep 0.02
    done
    fail "not within $1 s: ${*:2}"
}

has_lines() { (($(grep -c "$2" log) >= $1)); }

# start LINES ARGUMENT...: runs mpirun in the background as $job, with its output in ./log, until
# it has printed "ready" that many times. Every process of the job carries a mark.
start() {
    : >log
    JOB_MARK=$scratch mpirun "${@:2}" >>log 2>&1 </dev/null &
    job=$!
    eventually 20 has_lines "$1" ready
}

# finish STATUS: waits for $job, and leaves its output in $output.
finish() {
    local status=0
    wait "$job" 2>/dev/null || status=$?
    output=$(<log)
    ((status == $1)) || fail "status $status, not $1: $output"
}

# Prints the ids of the marked processes, or of those that also have this variable.
marked() {
    local file
    { grep -lszxF "JOB_MARK=$scratch" /proc/[0-9]*/environ || true; } | while read -r file; do
        if [[ -z ${1-} ]] || grep -qszxF "$1" "$file"; then echo "${file//[^0-9]/}"; fi
    done
}

none_marked() { [[ -z $(marked '') ]]; }

# expect_nothing_left SECONDS
expect_nothing_left() { eventually "$1" none_marked; }

parent_of() { awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"; }

# Makes every host name stand for this machine.
pretend_hosts() {
    cat >shell <<'END'
#!/bin/bash
echo "${*:1:$#-1}" >>"$HOME/shell.log"
exec sh -c "${*: -1}"
END
    chmod +x shell
    export SLUICE_REMOTE_SHELL=$scratch/shell
}

# on_hosts [--slurm] COUNT: runs the rest of the calling script on the first of the test hosts.
on_hosts() {
    [[ -z ${ON_TEST_HOSTS-} ]] || return 0
    ((EUID == 0)) || skip "the test hosts need root"
    unshare --net --mount --pid --fork true || skip "the test hosts need namespaces"
    ON_TEST_HOSTS=1 HOSTS_SHARE=$SOURCE:$PREFIX "$SOURCE/tests/lab/hosts" "$@" bash "$0"
    exit
}
