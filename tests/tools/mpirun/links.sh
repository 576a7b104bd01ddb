# A noisy, broken or silent remote shell gets a clear error, and never stalls mpirun.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

# with_shell SCRIPT ARGUMENT...: in SCRIPT, $2 is the command that starts the agent.
with_shell() {
    printf '#!/bin/bash\n%s\n' "$1" >shell
    chmod +x shell
    JOB_MARK=$scratch mpirun --mca plm_rsh_agent "$PWD/shell" "${@:2}"
}

expect_equal "$(with_shell 'yes Welcome | head -99999; exec sh -c "$2"' -H a echo hello)" hello
expect_failure 'cannot start on a: ' with_shell 'exit 255' -H localhost,a touch started
expect_contains "$output" 'exited with status 255'
[[ ! -e started ]] || fail "a rank started although a host was out of reach"
expect_failure 'cannot run no-such-shell' mpirun --launcher-exec no-such-shell -H a,b true
expect_failure 'no answer in 1 s' with_shell 'exec sleep 60' --mca launch_timeout 1 -H a true

for bytes in 'head -c 9999 /dev/zero' 'yes | head -9999'; do
    expect_failure damaged with_shell "printf '\377sluice-agent\377'; $bytes; exec sleep 60" -H a true
    expect_failure damaged sh -c "$bytes | { mpirun --agent | cat >/dev/null; false; }"
done
expect_nothing_left 2

# The secret reaches the ranks, and is nowhere in what the remote shell carries.
cat >secret.py <<'END'
import os, socket, struct
launcher = socket.socket(socket.AF_UNIX)
launcher.connect("\0" + os.environ["SLUICE_JOB_LAUNCHER"].split(":")[1])
launcher.sendall(struct.pack("6i", 4, 1, 0, 0, int(os.environ["PMI_RANK"]), 1))
print(launcher.recv(999)[32:64].hex())
launcher.sendall(struct.pack("5i", 0, 4, 0, 0, 0))
END
secret=$(with_shell 'tee carried | sh -c "$2" | cat' -H localhost,a python3 secret.py | uniq)
expect_equal "${#secret}" 64
expect_status 0 grep -q secret.py carried
[[ $(od -An -v -tx1 carried | tr -d ' \n') != *"$secret"* ]] || fail "the secret was sent in clear"

# A tree of agents, whose output waits for a reader for longer than a host may be silent.
pretend_hosts
mpirun -H "$(echo h{1..12} | tr ' ' ,)" --mca launch_fanout 2 --mca host_timeout 2 seq 100000 |
    { sleep 3 && cat; } >numbers
expect_equal "$(sort -n numbers | uniq -c | grep -c '^ *12 ')" 100000
