# What the tests of scarcity share, on top of ../mpirun/lib.bash.
source "$SOURCE/tests/tools/mpirun/lib.bash"
ulimit -c 0
export circuit=$PROGRAMS/standard/programs/circuit
export legs='messages datatypes collectives communicators windows files sessions'
export over_tcp='--mca btl self,tcp --mca tcp_include lo'
declare -i runs=0 refusals=0 faults=0

# judge CAUSE COMMAND...: the circuit must finish, or fail in good order with words that match CAUSE.
# Leaves the status in $status and both streams in $output.
judge() {
    status=0
    output=$(timeout -s KILL 30 "${@:2}" 2>&1) || status=$?
    runs+=1
    if ((status == 0)) && [[ $output == *completed* ]]; then return; fi
    refusals+=1
    local disorder='circuit\.c:[0-9]+:|signal'
    if ((status > 0 && status < 128)) && [[ $output =~ $1 && ! $output =~ $disorder ]]; then return; fi
    faults+=1
    echo "status $status from: ${*:2}"$'\n'"$output" >&2
}

conclude() {
    echo "$runs runs, $refusals ended with an error, $faults went wrong"
    ((refusals > 0 && faults == 0))
}
