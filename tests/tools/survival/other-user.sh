# Another user can neither read a job's memory, nor join, inspect or stop it, nor lure it away.
source "$SOURCE/tests/tools/mpirun/lib.bash"
((EUID == 0)) || skip 'playing two users needs root'

# A copy, since the build tree may be private.
public=$(mktemp -d)
trap 'rm -rf "$scratch" "$public"' EXIT
mkdir -m 1777 "$public/names"
env -C "$PREFIX" cp -a --parents bin/{mpirun,sluice} lib/{libmpi_abi.so.1,sluice} "$public"
cp "$act" "$PROGRAMS/standard/programs/meet" "$SOURCE/tests/tools/survival/visit.py" "$public"
chmod -R a+rX "$public"
cd "$public"
ln -s "$scratch/log" log
export PATH=$public/bin:/usr/bin:/bin LD_LIBRARY_PATH=$public/lib HOME=$public
export SLUICE_NAME_FOLDER=$public/names
owner=(setpriv --reuid 65533 --regid 65533 --clear-groups)
stranger=(setpriv --reuid 65534 --regid 65533 --clear-groups)

# Rank 1 waits at a gate, so its place in the job is still free.
: >log
JOB_MARK=$scratch "${owner[@]}" mpirun --timeout 50 -n 1 ./act : -n 1 sh -c \
    'echo ready; until [ -e gate ]; do sleep 0.05; done; exec ./act' >>log 2>&1 </dev/null &
job=$!
eventually 20 has_lines 1 ready
has_joined() { grep -qs memfd:sluice "/proc/$(marked PMI_RANK=0)/maps"; }
eventually 20 has_joined
rank=$(marked PMI_RANK=0)
socket=$(sed -zn 's/^SLUICE_JOB_LAUNCHER=0://p' "/proc/$rank/environ" | tr -d '\0')

keeper=$(parent_of "$rank")
for process in "$job" "$keeper" "$rank"; do
    expect_equal "$("${owner[@]}" python3 visit.py try "$process" "$socket")" \
        'descriptors environment launcher signal'
    expect_equal "$("${stranger[@]}" python3 visit.py try "$process" "$socket")" ''
done
expect_contains "$("${owner[@]}" sluice ps)" act
expect_failure 'you have no job' "${stranger[@]}" sluice why act
SLUICE_JOB_LAUNCHER=1:$socket expect_failure 'belongs to another user' "${stranger[@]}" ./act
touch gate
finish 0
expect_contains "$output" '2 ranks, sum 1'

# Now that the job has ended, its socket's name is anybody's.
SLUICE_JOB_LAUNCHER=0:$socket expect_failure 'belongs to another user' \
    python3 visit.py pose "$socket" 65534 "${owner[@]}" ./act

name=names/$(printf service | sha256sum | cut -d' ' -f1)
echo planted >"$name"
chown 65533 "$name"
expect_equal "$("${owner[@]}" ./meet port service)" planted
chown 65534 "$name"
expect_failure 'Permission denied' "${owner[@]}" ./meet port service
