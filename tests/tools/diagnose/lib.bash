# What the tests of deadlock reports and the inspector share.
source "$SOURCE/tests/tools/lib.bash"
export SLUICE_DEADLOCK_DELAY=20

# A name of its own tells this test's job from the others that are running.
name=stuck$$
cp "$PROGRAMS/standard/programs/stuck" "$name"
stuck=$PWD/$name
job=
trap '[[ -z $job ]] || kill "$job" 2>/dev/null; wait; rm -rf "$scratch"' EXIT

# at MARK [FILE]: the line of stuck.c, or that file, with this "at:" comment, as a report names it.
at() {
    local file=${2-stuck.c}
    echo "$file:$(grep -n "at: $1 " "$SOURCE/tests/tools/programs/$file" | cut -d: -f1)"
}

# expect_says PART...: $output has each, wherever its lines are broken.
expect_says() {
    local part
    for part; do expect_contains "$(tr -s ' \n' ' ' <<<"$output")" "$part"; done
}

# expect_deadlock CASE LAUNCHER...
expect_deadlock() {
    expect_failure 'Deadlock: ' "${@:2}" "$stuck" "$1"
}

# The argument is a launcher of 4 ranks.
expect_classic_deadlocks() {
    expect_deadlock sends "$@"
    expect_says "rank 3 is in MPI_Send, called from sends at $(at sends)" \
        'waiting for rank 2 to receive 4 MiB with tag 0 on MPI_COMM_WORLD' \
        'a cycle of sends, 0 -> 1 -> 0'
    expect_deadlock tag "$@"
    expect_says "rank 0 is in MPI_Recv, called from tag at $(at tag)" 'ranks 1-3 are in MPI_Barrier' \
        'rank 0 asks for tag 5, but the message that rank 1 sent it has tag 6'
    expect_deadlock collective "$@"
    expect_says "$(at reduction)" "$(at barrier)" \
        'rank 3 calls MPI_Allreduce where ranks 0-2 call MPI_Barrier'
    expect_deadlock finalized "$@"
    expect_says "$(at finalized)" 'ranks 1-3 are in MPI_Finalize' \
        'rank 0 waits for rank 1, which has already called MPI_Finalize'
    expect_deadlock lock "$@"
    expect_says 'rank 0 needs the lock at rank 2 of window "table", which rank 1 holds'
}

# start COMMAND...: a job in the background, with its output in `log`.
start() {
    rm -f go
    "$@" >log 2>&1 &
    job=$!
}

# eventually PART COMMAND...: leaves the output that has PART in $output.
eventually() {
    local deadline=$((SECONDS + 45))
    until output=$("${@:2}" 2>&1) && [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]]; do
        ((SECONDS < deadline)) || fail "never '$1' from: ${*:2}"$'\n'"$output"$'\n'"$(<log)"
        sleep 0.05
    done
}

# Lets a slow job go on, and checks that it ends well.
finish() {
    touch go
    wait "$job" || fail "the job failed: $(<log)"
    job=
}

stop() {
    kill "$job"
    wait "$job" || true
    job=
}

# expect_json EXPRESSION: in Python, where `job` is the first line of $output.
expect_json() {
    python3 -c 'import json, sys; job = json.loads(input()); sys.exit(not eval(sys.argv[1]))' "$1" \
        <<<"$output" || fail "not $1 in $output"
}

# The argument is a launcher of 4 ranks.
expect_slow_rank_named() {
    start "$@" "$stuck" slow
    eventually 'Everyone else is waiting for rank 1, which is computing in await_go at' sluice why "$name"
    expect_says "$(at dawdle)" "$(at patient)" 'waiting for ranks 0-1 to enter collective 1'
    finish
    expect_equal "$(<log)" ''
}

# expect_random_verdicts FIRST LAST LAUNCHER...: the launcher is given -n.
expect_random_verdicts() {
    local seed verdict verdicts=
    for ((seed = $1; seed <= $2; seed++)); do
        verdict=0
        SLUICE_DEADLOCK_DELAY=1 timeout 60 "${@:3}" -n $((2 + seed % 5)) \
            "$PROGRAMS/standard/programs/random-waits" "$seed" >expected 2>log || verdict=$?
        verdict="$(<expected): $verdict $(grep -c '^Deadlock: ' log || true)"
        [[ $verdict == 'finishes: 0 0' && ! -s log || $verdict == 'stands still: 35 1' ]] ||
            fail "seed $seed with ${*:3}: $verdict"$'\n'"$(<log)"
        verdicts+=$verdict
    done
    expect_contains "$verdicts" finishes
    expect_contains "$verdicts" 'stands still'
}
