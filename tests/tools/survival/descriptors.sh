# However few descriptors a rank or mpirun may have, the job finishes correctly or says so.
# test: timeout=120
# shellcheck disable=SC2086  # $legs and $over_tcp are lists of words
source "$SOURCE/tests/tools/survival/lib.bash"
[[ -z $SANITIZE ]] || skip 'the sanitizers need descriptors of their own'

# shellcheck disable=SC2016  # the script expands them
printf '%s\n' '#!/bin/bash' 'ulimit -n "$LIMIT" && exec "$@"' >limited
chmod +x limited

# sweep COMMAND...: from the least that the loader needs, until the job has enough.
sweep() {
    local limit status=1
    for ((limit = 4; status; limit++)); do
        ((limit < 64)) || fail "never enough for: $*"
        judge 'descriptor|Too many open files|shared libraries.*Error 24' env "LIMIT=$limit" "$@"
    done
}

sweep ./limited "$circuit" $legs
sweep ./limited "$circuit" spawn
sweep mpirun -n 1 "$circuit" $legs : -n 1 ./limited "$circuit" $legs
sweep mpirun $over_tcp --mca tcp_timeout 1 -n 1 ./limited "$circuit" $legs : -n 1 "$circuit" $legs
sweep ./limited mpirun -n 2 "$circuit"
conclude
