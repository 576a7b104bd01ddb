# Ranks join through wrappers, while their children and other users do not.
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
expect_failure 'has run an MPI program already' mpirun -n 2 sh -c '"$act" && "$act"'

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

if sys.argv[1] == "stranger":
    os.setuid(65534)
    try:
        print("heard", len(call(struct.pack("6i", 4, 1, 0, 0, 0, 1)).recv(100)))
    except ConnectionResetError:
        print("heard 0")
else:
    callers = [call(data) for data in (b"", b"\1", b"\xff" * 99, struct.pack("6i", 4, 1, 0, 0, 99, 1))]
    sys.exit(subprocess.call(sys.argv[1:]))
END
expect_equal "$(mpirun -n 2 python3 call.py "$act")" '2 ranks, sum 1'

((EUID == 0)) || exit 0
expect_equal "$(mpirun -n 1 sh -c 'python3 call.py stranger && "$act"')" $'heard 0\n1 ranks, sum 0'

[[ -z $SANITIZE ]] || exit 0
strace -f -qq -o calls -e trace=socket,openat mpirun -n 2 "$act" >/dev/null
expect_contains "$(<calls)" AF_UNIX
expect_status 1 grep -E 'AF_INET|AF_NETLINK|resolv.conf|/etc/hosts|hwloc|sodium|O_CREAT' calls
