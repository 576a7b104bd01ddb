# A debugger finds every rank in the MPIR table while the ranks wait, and hears of an abort.
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts 2

# For longer than host_timeout, which must not make the other host give up.
cat >commands <<'END'
set startup-with-shell off
break MPIR_Breakpoint
starti
set var MPIR_being_debugged = 1
continue
printf "state %d with %d ranks\n", MPIR_debug_state, MPIR_proctable_size
set $rank = 0
while $rank < MPIR_proctable_size
    set $each = MPIR_proctable[$rank]
    printf "table %d %s %s\n", $rank, $each.host_name, $each.executable_name
    eval "shell echo found %d $(grep -z ^PMI_RANK= /proc/%d/environ | tr -d '\\0')", $rank, $each.pid
    set $rank++
end
shell sleep 3; ls began
continue
printf "state %d: %s\n", MPIR_debug_state, MPIR_debug_abort_string
continue
END
cp "$act" other
echo 'touch began' >begin && chmod +x begin
output=$(gdb -q -nx -batch -x commands --args mpirun --mca host_timeout 2 \
    -H node1:2 "$act" abort 1 7 : -H node2 ./other system 2 ./begin 2>&1)
expect_contains "$output" 'state 1 with 3 ranks'
expect_equal "$(grep ^table <<<"$output")" \
    "table 0 node1 $act"$'\n'"table 1 node1 $act"$'\n'"table 2 node2 $PWD/./other"
expect_equal "$(grep ^found <<<"$output" | xargs)" \
    'found 0 PMI_RANK=0 found 1 PMI_RANK=1 found 2 PMI_RANK=2'
expect_contains "$output" "cannot access 'began'"
expect_contains "$output" 'state 2: rank 1 on node1 aborted the job with code 7'
expect_contains "$output" 'exited with code 07'
