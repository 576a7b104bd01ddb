# Host lists, host files and rank files, in both dialects and as people save them.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts
export HWLOC_SYNTHETIC='core:1 pu:1' # So that a bare name has one slot on any machine.

map() { mpirun --display-map "$@" true | sed 's/: ranks /=/' | xargs; }
expect_equal "$(map -H a,b:2,A)" 'a=0-1 b=2-3'
expect_equal "$(map -H a:2,b:2 -n 3)" 'a=0-1 b=2'
expect_equal "$(map -H a,b -n 5)" 'a=0-2 b=3-4'
expect_equal "$(map -hosts a:2,b -n 6)" 'a=0-1,3-4 b=2,5'
expect_equal "$(map -H a:3,b --map-by node)" 'a=0,2-3 b=1'
expect_equal "$(map -H a,b -N 2)" 'a=0-1 b=2-3'
expect_equal "$(map -hosts a,b -ppn 2 -n 3)" 'a=0-1 b=2'
expect_equal "$(map -H a,b --map-by ppr:2:node)" 'a=0-1 b=2-3'
expect_equal "$(map -H a,b --map-by ppr:3:socket)" 'a=0-2 b=3-5'
expect_equal "$(map -H b -n 1 true : -H a,b -n 2)" 'b=0,2 a=1'
expect_equal "$(map -H a,localhost,127.0.0.1,::1)" "a=0 $(uname -n)=1-3"
expect_equal "$(map -H a,localhost --nolocal)" 'a=0'
expect_equal "$(mpirun -H 'a:2,me@[2001:db8::1]:3' -n 1 printenv SLUICE_JOB_FREE_SLOTS)" \
    'a:1,[2001:db8::1]:3'
SLUICE_JOB_FREE_SLOTS=a:1 expect_status 1 mpirun -H a printenv SLUICE_JOB_FREE_SLOTS
expect_equal "$(SLUICE_JOB_LOGINS='a me 22,' mpirun -H you@a printenv SLUICE_JOB_LOGINS)" 'a you 22,'
expect_failure 'room for 2 of the 3 ranks' mpirun -H a,b -n 3 --nooversubscribe true

# The command that reaches a host gets its name, user and port whole.
: >shell.log
printf '%s\n' 'me@a.example.org' 'b.x user=you port=2222' '2001:db8::1' '[2001:db8::2]:2' >hosts
expect_equal "$(map -f hosts)" 'a.example.org=0 b.x=1 2001:db8::1=2 2001:db8::2=3-4'
expect_equal "$(LC_ALL=C sort shell.log)" \
    $'-l me a.example.org\n-l you -p 2222 b.x\n2001:db8::1\n2001:db8::2'

for text in 'a slots=2\nb\n' 'a:2\nb' 'a\r\na\r\n\r\nb\r\n' 'a cpu=2\rb' 'a\nb\nA' \
    '\xef\xbb\xbf a\tSLOTS = 2 # c\n\n// c\nb\xc2\xa0 ' '/* c\n c */a max-slots=2\nb slots=1' \
    'a:2 binding=rr\nc\nb\n^c' 'a : 2\r\r\n\xef\xbb\xbfb\xe2\x80\x8b\x1a'; do
    printf '%b' "$text" >hosts
    expect_equal "$(map --hostfile hosts)" 'a=0-1 b=2'
done
printf 'a\nb\na\n' >hosts
expect_equal "$(map -f hosts)" 'a=0,2 b=1'
expect_equal "$(HYDRA_HOST_FILE=hosts map)" 'a=0,2 b=1'
expect_equal "$(map --mca orte_default_hostfile hosts)" 'a=0-1 b=2'
printf 'a slots=1 max_slots=1\nb slots=2\n' >hosts
expect_equal "$(map --hostfile hosts -n 5)" 'a=0 b=1-4'
expect_equal "$(map --hostfile hosts -H b)" 'b=0-1'
expect_failure 'c is not in the host file' mpirun --hostfile hosts -H c true
printf 'RANK 1 = a\r\nrank 0=+n1 slot=0 # c\r\n\r\nrank 2=b slot = 0 : 0, 1' >ranks
expect_equal "$(map --hostfile hosts --rankfile ranks --bind-to none)" 'b=0,2 a=1'

refuses() {
    printf '%b' "$2" >file
    expect_failure "$3" mpirun "$1" file true
}
refuses --hostfile 'a\r\n\r\nb slots=two' 'file:3: slots must be a whole number'
refuses --hostfile 'a 4' 'file:1: unknown word "4"'
refuses --hostfile 'a slots=3 max_slots=2' 'file:1: slots=3 is more than max_slots=2'
refuses --hostfile 'a:0' 'file:1: the slots in "a:0"'
refuses --hostfile 'a:2 slots=2' 'given twice'
refuses --hostfile 'a;b' '"a;b" is not a host name'
refuses --hostfile '-v' '"-v" is not a host name'
refuses --hostfile '# none' 'names no host'
refuses --hostfile '\xff\xfea\0' 'UTF-16'
refuses --rankfile 'rank 0=a\nrank 0=b' 'file:2: rank 0 was placed on line 1'
refuses --hostfile 'a port=22\na port=23' 'file:2: a is given two ports'
refuses --hostfile 'a\n/* b\nc' 'file:2: this /* comment is never closed'
refuses --rankfile 'rank 0=a:2' 'file:1: "a:2" has a count of slots'
refuses --rankfile 'rank 1=a' 'does not place rank 0'
refuses --rankfile 'rank 0 a' 'file:1: expected'
expect_failure 'cannot read missing' mpirun --hostfile missing true
expect_failure 'larger than 64 MiB' mpirun --hostfile <(yes a) true

export SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[08-10],m' SLURM_TASKS_PER_NODE='2(x2),1,3'
expect_equal "$(map)" 'n08=0-1 n09=2-3 n10=4 m=5-7'
expect_equal "$(map -H m,+n0)" 'm=0-2 n08=3-4'
expect_failure "not in this Slurm job's allocation" mpirun -H other true
