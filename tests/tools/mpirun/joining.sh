# Ranks join through wrappers, while their children do not.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

expect_equal "$("$act")" '1 ranks, sum 0'
expect_equal "$(mpirun -n 5 "$act")" '5 ranks, sum 10'
expect_equal "$(mpirun -n 1 "$act" place : -n 2 "$act" place | sort | cut -d' ' -f1,2)" \
    $'0 0\n1 1\n2 1'
closer='import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], close_fds=True))'
expect_equal "$(mpirun -n 2 python3 -c "$closer" "$act")" '2 ranks, sum 1'

expect_equal "$(mpirun -n 2 "$act" system 1 '"$act"')" '1 ranks, sum 0'
expect_equal "$(mpirun -n 2 "$act" system 1 'env -u SLUICE_JOB_JOINED "$act"')" '1 ranks, sum 0'
expect_equal "$(mpirun -n 2 "$act" system 1 'mpirun -n 3 "$act"')" '3 ranks, sum 3'
expect_equal "$(mpirun -n 2 mpirun -n 3 "$act")" $'3 ranks, sum 3\n3 ranks, sum 3'

# Programs in turn are jobs of their own, and all ranks must run as many.
expect_equal "$(mpirun -n 3 sh -c '"$act" && "$act" && "$act"' | uniq -c | xargs)" '3 3 ranks, sum 3'
expect_equal "$(mpirun -n 2 --mca btl self,tcp sh -c '"$act" && "$act"' | uniq -c | xargs)" '2 2 ranks, sum 1'
expect_failure 'rank 1 on' mpirun -n 2 sh -c '"$act" && { [ $PMI_RANK = 1 ] || "$act"; }'
expect_contains "$output" 'without calling MPI_Init in a further program'

# A rank whose variables were cleared gets them back, with its settings. Its child does not.
expect_equal "$(mpirun -n 2 env -i "$act" : -n 1 "$act")" '3 ranks, sum 3'
expect_equal "$(mpirun -n 2 env -i sh -c "$act; $act" | uniq)" '2 ranks, sum 1'
expect_contains "$(mpirun -n 2 --mca show_settings all --mca spin_time 77 env -i "$act" 2>&1)" 77
expect_equal "$(mpirun -n 2 "$act" system 1 'env -i "$act"')" '1 ranks, sum 0'

# By another name, a link or a wrapper.
ln -s "$PREFIX/bin/mpirun" link
printf '#!/bin/sh\nexec ./link "$@"\n' | install /dev/stdin wrapper
for name in orterun prterun mpiexec.hydra ./link ./wrapper; do
    expect_equal "$("$name" -n 2 "$act")" '2 ranks, sum 1'
done

# Callers that say nothing, or nonsense, are no hindrance.
cat >call.py <<'END'
import os, socket, struct, subprocess, sys

def call(data):
    caller = socket.socket(socket.AF_UNIX)
    caller.connect("\0" + os.environ["SLUICE_JOB_LAUNCHER"].split(":")[1])
    try:
        caller.sendall(data)
    except BrokenPipeError:
        pass
    return caller

callers = [call(data) for data in (b"", b"\1", b"\xff" * 99, struct.pack("6i", 4, 1, 0, 0, 99, 1))]
sys.exit(subprocess.call(sys.argv[1:]))
END
expect_equal "$(mpirun -n 2 python3 call.py "$act")" '2 ranks, sum 1'

# Each would otherwise take itself for rank 0 of 1.
for size in OMPI_COMM_WORLD_SIZE PMI_SIZE SLURM_STEP_NUM_TASKS; do
    expect_failure "this Sluice program is one of several ($size=2)" env "$size=2" "$act"
done

[[ -z $SANITIZE ]] || exit 0
strace -f -qq -o calls -e trace=socket,openat mpirun -n 2 "$act" >/dev/null
expect_contains "$(<calls)" AF_UNIX
expect_status 1 grep -E 'AF_INET|AF_NETLINK|resolv.conf|/etc/hosts|hwloc|sodium|O_CREAT' calls
