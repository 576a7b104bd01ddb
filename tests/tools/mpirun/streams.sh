# Input arrives intact, lines stay whole, and a slow reader costs no memory.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"

head -c 5000000 /dev/urandom >data
sum=$(md5sum <data)
expect_equal "$(mpirun -n 3 cat <data | md5sum)" "$sum"
expect_equal "$(echo input | mpirun -n 3 --stdin 2 -l cat)" '[2] input'
expect_equal "$(mpirun -n 2 --stdin none cat <data)" ''
expect_equal "$(printf '1\n2\n' | while read -r line; do mpirun -n 1 echo "$line"; done)" $'1\n2'
expect_equal "$(mpirun -n 1 sh -c 'echo out; echo error >&2' 2>errors <&-)" out
expect_equal "$(<errors)" error

# From a terminal, input is passed on, and a prompt is shown before it is answered.
: >log
{ eventually 10 has_lines 1 'name?' && echo me; } |
    script -qefc "mpirun -n 2 sh -c '[ \$PMI_RANK = 1 ] ||
        { printf name?; read -r name; echo hello \$name; }'" /dev/null >>log
expect_contains "$(<log)" 'hello me'

# Each line is 300,000 copies of its rank's digit, written in small pieces.
long='for line in 1 2 3 4 5; do head -c 300000 /dev/zero | tr "\0" $PMI_RANK; echo; done'
mpirun -n 6 sh -c "$long" | { sleep 0.2 && cat; } >lines
expect_equal "$(wc -c <lines)" $((30 * 300001))
expect_equal "$(tr -s 0-5 <lines | sort | uniq -c | tr -d ' \n')" 505152535455

peak() { awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status"; }
mkfifo stuck
exec 3<>stuck
for flood in yes 'cat /dev/zero'; do
    JOB_MARK=$scratch mpirun -n 4 sh -c "exec $flood" >stuck 2>log &
    job=$!
    sleep 0.5
    keeper=$(parent_of "$(marked PMI_RANK=0)")
    [[ -n $SANITIZE ]] || (($(peak "$job") + $(peak "$keeper") < 64000)) || fail "memory grew"
    kill -TERM "$job" # It is felt even though nobody reads.
    finish 143
    expect_nothing_left 2
done

expect_status 141 bash -o pipefail -c 'mpirun -n 2 yes | head -1'
expect_equal "$output" y
expect_failure 'No space left' sh -c 'mpirun -n 1 echo lost >/dev/full'
