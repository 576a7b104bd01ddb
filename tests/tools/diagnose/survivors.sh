#!/bin/bash
# In a job that outlives deaths, deadlocks are proved among the survivors, and reports name the dead.
# test: timeout=120
source "$SOURCE/tests/tools/diagnose/lib.bash"
cp "$PROGRAMS/standard/programs/bereaved" "$name"
outliving=(mpirun --timeout 30 --with-ft ulfm)

expect_status 35 "${outliving[@]}" -n 4 "$stuck" kill abandon 2
expect_says 'Deadlock: no survivor among the 4 ranks' 'rank 2 is dead' "$(at forsaken bereaved.c)" \
    'rank 0 waits for rank 1, which has already called MPI_Finalize' MPIX_Comm_revoke
expect_status 35 "${outliving[@]}" -n 5 --mca btl self,tcp "$stuck" kill abandon 0 1
expect_says 'ranks 0-1 are dead' 'rank 2 waits for rank 3'

# With no sweep to relieve it, only tokens can end this flood.
expect_status 0 "${outliving[@]}" -n 4 --mca on_deadlock ignore --mca flow_budget 64k \
    "$stuck" kill flood 0 2

touch go
expect_status 0 "${outliving[@]}" -n 3 "$stuck" crash dawdle 1
expect_says 'rank 1 crashed with signal 11' "$(at death bereaved.c)" survived
expect_status 0 "${outliving[@]}" -n 3 "$stuck" exit dawdle 0
expect_says 'rank 0' 'exited with status 3' survived

start "${outliving[@]}" -n 4 "$stuck" kill dawdle 0
eventually 'Everyone else is waiting for rank 2' sluice why "$name"
expect_says 'rank 0 is dead'
eventually '(dead) [rank 0]' sluice stacks "$name"
for command in ps 'top --count 1 --interval 0.05'; do
    # shellcheck disable=SC2086
    eventually dead sluice $command --json "$name"
    expect_json '[rank["state"] == "dead" for rank in job["ranks"]] == [True, False, False, False]'
done
finish

# Eight hosts make two levels. The root's host, an inner one and a host's first rank die.
unshare --net true 2>/dev/null || exit 0
cat >here <<'END'
#!/bin/bash
while [[ $1 == -* ]]; do shift; done
exec bash -c "${*:2}"
END
chmod +x here
isolated() {
    unshare --net bash -ec 'ip link add near type veth peer name far
        ip address add 192.0.2.1/24 dev near
        ip link set lo up; ip link set near up; ip link set far up
        exec "$@"' - "$@"
}
hosts=(--mca plm_rsh_agent "$PWD/here" --host 'a:2,b:1,c:2,d:1,e:1,f:1,g:1,h:1' -n 10)
expect_status 35 isolated "${outliving[@]}" "${hosts[@]}" "$stuck" kill abandon 0 1 3
expect_says 'ranks 0-1, 3 are dead' 'rank 2 waits for rank 4' 'ranks 4-9 are in MPI_Finalize'
expect_status 35 isolated "${outliving[@]}" "${hosts[@]}" "$stuck" kill abandon 2
expect_says 'rank 2 is dead' 'rank 0 waits for rank 1'
