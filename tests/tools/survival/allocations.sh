# Whichever allocation fails, the job finishes correctly or says that memory ran out.
# SLUICE_TEST_STRIDE=1 tries every one.
# test: timeout=900
# shellcheck disable=SC2086  # $legs and $over_tcp are lists of words
source "$SOURCE/tests/tools/survival/lib.bash"
[[ -z $SANITIZE ]] || skip 'the sanitizers have an allocator of their own'
stride=${SLUICE_TEST_STRIDE:-13}
scarce=(env "LD_PRELOAD=$PROGRAMS/libscarce.so")

# sweep COMMAND...: until a run makes too few allocations to meet the refusal.
sweep() {
    local number output='scarce: refused'
    for ((number = 1 + ${SLUICE_TEST_SEED:-1} % stride; ; number += stride)); do
        judge '[Mm]emory' env "SCARCE_FROM=$number" "$@"
        [[ $output == *'scarce: refused'* ]] || break
    done
}

sweep "${scarce[@]}" "$circuit" retry $legs
sweep mpirun -n 1 "$circuit" $legs : -n 1 "${scarce[@]}" "$circuit" $legs
sweep SCARCE_FOR_GOOD=1 mpirun $over_tcp --mca flow_budget 1 \
    -n 1 "${scarce[@]}" "$circuit" $legs : -n 1 "$circuit" $legs
sweep "${scarce[@]}" "$circuit" spawn
echo 'localhost slots=2' >hosts
sweep "${scarce[@]}" mpirun --hostfile hosts --mca spin_time 0 -x NAME=value -n 2 "$circuit"
conclude
