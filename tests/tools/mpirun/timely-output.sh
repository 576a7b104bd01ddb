# Output is seen when it is made, from every host, with lines whole and binary data unchanged.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts
unset PYTHONUNBUFFERED

# The ranks go on only once they have seen their own output in the log.
cat >steps.py <<'END'
import os, sys, time
def put(text, fd=1): os.write(fd, text.encode())
def see(text, file="log"):
    while not os.path.exists(file) or text.encode() not in open(file, "rb").read(): time.sleep(0.01)
exec(sys.argv[1 + int(os.environ["PMI_RANK"])])
END
# steps CODE-OF-RANK-0 CODE-OF-RANK-1 LOG
steps() {
    mpirun --timeout 20 -H localhost,a python3 steps.py "$1" "$2" </dev/null >log 2>&1 || fail "$(<log)"
    expect_equal "$(tr '\r\n\0' '<|0' <log)" "$3"
}

steps 'print("one"); see("two")' 'see("one"); print("two"); see("two")' 'one|two|'
steps '' 'put("a"); see("a"); put(".."); see("a.."); put("b\n")' 'a..b|'
steps 'put("a\0b"); see("b"); see("d")' 'see("b"); put("c\0d"); see("d")' 'a0bc0d'
steps 'put("\r1%", 2); see("line"); put("\r2%", 2); see("2%")' 'see("1%"); print("line")' '<1%|line|<2%'
steps 'put("\r1%"); see("5%")' 'see("1%"); put("\r5%"); see("5%")' '<1%<5%'

# A line waits for an unfinished one, but not for ever.
steps 'put("a"); see("x", "sent"); time.sleep(0.1); put("b\n")' \
    'see("a"); print("c"); print("x", file=open("sent", "w"))' 'ab|c|'
steps 'put("a"); see("c"); put("b\n")' 'see("a"); print("c")' 'a|c|ab|'
slowly='for line in 1 2 3; do for part in 1 2 3; do printf $PMI_RANK; sleep 0.03; done; printf "\r"; sleep 0.03; echo; done'
expect_equal "$(mpirun -n 4 sh -c "$slowly" </dev/null | sort | uniq -c | tr -d ' \n' | tr '\r' '<')" '3000<3111<3222<3333<'
expect_status 3 mpirun -n 2 sh -c '[ $PMI_RANK = 1 ] && sleep 0.2 && exit 3; printf words; sleep 9'
expect_equal "$(grep -c words <<<"$output")" 1

head -c 3000000 /dev/urandom >data
mpirun -H a -n 1 cat data : -n 1 true | cmp - data
expect_equal "$(mpirun -n 3 cat data | wc -c)" 9000000

# The terminal has the size of mpirun's, and can be done without.
expect_contains "$(script -qefc 'stty rows 31 cols 97; mpirun -H a sh -c "stty size <&1"' /dev/null </dev/null)" '31 97'
expect_status 1 mpirun --mca output_terminal 0 -n 1 test -t 1
if unshare --mount true 2>/dev/null; then
    expect_equal "$(unshare --mount sh -c 'mount -t devpts -o newinstance,max=2 few /dev/pts &&
        mount --bind /dev/pts/ptmx /dev/ptmx &&
        mpirun -n 5 sh -c "test -t 1 && echo terminal || echo pipe"' | sort | uniq -c | xargs)" '3 pipe 2 terminal'
fi
