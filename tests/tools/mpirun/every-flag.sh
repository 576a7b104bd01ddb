# Each row of mpirun's table has its effect. A row with no case here fails the test.
# test: timeout=120
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
pretend_hosts
mpirun --help-markdown >table
: >tried

# try EXPECTED OBSERVER [VARIABLE=VALUE]... FLAG...: a lower-case variable is a setting.
try() (
    expected=$1 observer=$2
    shift 2
    echo " $* " >>tried
    while [[ $1 == [a-zA-Z]*=* ]]; do
        if [[ $1 == [a-z]* ]]; then declare -x "OMPI_MCA_$1"; else declare -x "$1"; fi
        shift
    done
    # shellcheck disable=SC2053  # the expected text is a pattern
    [[ $("$observer" "$@" 2>&1 | tee got) == $expected ]] || fail "$*: got '$(<got)', not '$expected'"
)

in_order() { sort -n | cut -d' ' -f2- | paste -sd' '; }
says() { mpirun "${@:1:$#-1}" sh -c "echo \$PMI_RANK ${*: -1}" | in_order; }
hosts() { mpirun --display-map --do-not-launch "$@" true | sed 's/: ranks /=/' | paste -sd' '; }
cores() {
    { HWLOC_SYNTHETIC='package:2 core:4 pu:2' mpirun --report-bindings "$@" true 2>&1 || true; } |
        sed -n 's/.*to processors //p; s/.*is not bound/-/p' | paste -sd' '
}
prints() { { mpirun -n 1 "$@" sh -c 'echo out; sleep 0.02; echo err >&2' 2>errors; cat errors; } | paste -sd' '; }
files() { mpirun -n 2 "$@" sh -c 'echo o$PMI_RANK; echo e$PMI_RANK >&2' 2>&1 | wc -l && grep -r . logs | sort && rm -r logs; }
logs() { files "$@" | paste -sd' '; }
shell() { : >shell.log && mpirun -H a "$@" true && cat shell.log; }
status() { mpirun "$@" || echo "status $?"; }
whole() { mpirun "$@"; }
survives() { status -n 2 "$@" sh -c '[ $PMI_RANK = 0 ] && exit 3; sleep 0.3; echo alive' 2>/dev/null | xargs; }
allowed() { mpirun -n 1 "$@" awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status; }
memory() { mpirun -n 1 "$@" awk 'NR == 1 { print $2 }' /proc/self/numa_maps; }
universe() { says -n 1 "$@" '$OMPI_UNIVERSE_SIZE'; }
fed() { echo food | mpirun -H localhost,a:2 "$@" sh -c 'echo $PMI_RANK "[$(cat)]"' | in_order; }
afar() { printf '#!/bin/sh\nshift; exec env -u A -u B sh -c "$1"\n' | install /dev/stdin bare && A=1 B=2 says -launcher-exec ./bare -H a "$@" '$A.$B'; }
reaches() { SLUICE_REMOTE_SHELL='' && unset SLUICE_REMOTE_SHELL && PATH=$PWD/fakes:$PATH status -H a "$@" true; }
mkdir fakes folder
for name in rsh srun ssh own; do printf '#!/bin/sh\necho "%s $*" >&2\n' "$name" | install /dev/stdin "fakes/$name"; done
printf '#!/bin/sh\necho found\n' | install /dev/stdin folder/probe
printf 'a\nb\n' >ab
printf 'b\na\nb\n' >bab
printf 'rank 0=b\nrank 1=a\n' >ranks
echo '-n 2 echo line' >programs
echo '-x A=tuned' >tuned
here=$(uname -n)

try 'x x x' says -np 3 x
try ': -x' whole -n 1 --words 3 echo : -x
try $'line\nline' whole -configfile programs
for way in '-wdir folder' '-gwdir folder' 'PALS_WDIR=folder'; do
    # shellcheck disable=SC2086
    try "$PWD/folder" says $way -n 1 '$PWD'
done
try found whole -path folder -n 1 probe
try found whole -gpath folder -n 1 probe
try found whole PALS_PATH=folder -n 1 probe
try 0077 says -umask 077 -H a '$(umask)'
try 0027 says PALS_UMASK=027 -n 1 '$(umask)'
try '*mpi_errors_return' whole -n 1 -initial-errhandler mpi_errors_return "$PROGRAMS/standard/programs/describe-start"
try '*12x*status 1' status --mca eager_limit 12x true
try tuned says --tune tuned -n 1 '$A'

try 1 says -x A=1 -n 1 '$A'
try 1 says -genv A 1 -n 1 '$A'
try 1 says -env A 1 -n 1 '$A'
try 1 says --set-env A=1 -n 1 '$A'
try . afar -genvnone
try . afar HYDRA_ENV=none -n 1
try .2 afar -genvexcl A
try 1. afar -genvnone -envlist A
try 1. afar -genvnone -genvlist A
try 1. afar PALS_ENVLIST=A -genvnone
try 1. afar -genvnone -x 'A*'
try 1,2 says --mca mca_base_env_list 'A=1;B=2' -n 1 '$A,$B'
try . says A=1 --unset-env A -n 1 '$A.'
try 0+1 says A=1 --prepend-env 'A[+]' 0 -n 1 '$A'
try 1:2 says A=1 --append-env A 2 -n 1 '$A'
try '0,1 2,3' says -gpus-per-proc 2 -n 2 '$CUDA_VISIBLE_DEVICES'

try 'a=0-1 b=2' hosts -host a,b -n 3
try 'a=0,2 b=1' hosts -hosts a,b -n 3
try 'a=0,2 b=1' hosts PALS_HOSTLIST=a,b -n 3
try 'a=0 b=1' hosts --add-host a,b
try 'n08=0 n09=1' hosts -hosts-group 'n[08-09]'
try 'n1=0 n2=1' hosts 'I_MPI_HYDRA_HOSTS_GROUP=n[1-2]' -n 2
try 'a=0-2 b=3-5' hosts -hostfile ab --default-slots 3
try 'a=0-2 b=3-5' hosts default_slots=3 --add-hostfile ab
try 'a=0 b=1' hosts -f ab
try 'a=0 b=1' hosts I_MPI_HYDRA_HOST_FILE=ab -n 2
try 'c=0' hosts I_MPI_HYDRA_HOST_FILE=ab -H c
try 'a=0' hosts -H localhost,a -nolocal
try 'a=0' hosts skip_local_host=on -H localhost,a
try "$here=0" hosts PBS_NODEFILE=ab --no-batch -n 1
try "$here=0" hosts PBS_NODEFILE=ab -rmk user -n 1
try "$here=0" hosts PBS_NODEFILE=ab HYDRA_RMK=user -n 1
try 9 universe -usize 9
try 9 universe MPIEXEC_UNIVERSE_SIZE=9 -q
try 'own a *' reaches -launcher-exec own
try 'own a *' reaches HYDRA_LAUNCHER_EXEC=own -q
try 'rsh a *' reaches -launcher rsh
try 'rsh a *' reaches I_MPI_HYDRA_BOOTSTRAP=rsh -q
try 'ssh a *' reaches HYDRA_LAUNCHER=rsh -launcher ssh
try 'srun *' reaches -launcher slurm
try '-o X a' shell -bootstrap-exec-args '-o X'
try '-o X a' shell 'HYDRA_LAUNCH_EXTRA_ARGS=-o X' -q
try '-X a' shell -enable-x
try '*tcp_include*ib7*' whole -iface ib7 -n 1 sluice info tcp_include
try '*tcp_include*ib7*' whole HYDRA_IFACE=ib7 -n 1 sluice info tcp_include

try 'a=0-1 b=2-3' hosts -H a,b -ppn 2
try 'a=0-1 b=2-3' hosts I_MPI_PERHOST=2 -H a,b
try 'a=0 b=1' hosts I_MPI_PERHOST=2 -H a,b -pernode
try 'a=0-2' hosts PALS_NRANKS=3 -H a
try 'a=0,2 b=1,3' hosts -H a:2,b:2 --map-by node
try 'a=0,2 b=1,3' hosts -H a:2,b:2 -bynode
try 'a=0,2 b=1,3' hosts map_by=node -H a:2,b:2
try 'a=0,2-3 b=1' hosts -H a:3,b:1 --rank-by node
try 'a=0-1 b=2' hosts rank_by=slot -H a:2,b:2 --map-by node -n 3
try 'b=0,2 a=1' hosts -hostfile bab --map-by seq
try 'b=0,2 a=1' hosts --map-by seq:file=bab
try 'b=0,2 a=1' hosts mapper=seq -hostfile bab
try 'b=0 a=1' hosts -rankfile ranks
try 'b=0 a=1' hosts rank_file=ranks -q
try '*room for 1 of the 2*' status -H a --nooversubscribe -n 2 true
try '*room for 1 of the 2*' status forbid_oversubscription=on -H a -n 2 true
(
    export HWLOC_SYNTHETIC='package:2 core:1 pu:1'
    (($(nproc) < 2)) || try 'a=0-1,4 b=2-3' hosts -H a:9,b:9 --map-by socket:span -n 5
    (($(nproc) < 2)) || try 'a=0-1,4-5 b=2-3' hosts -H a:4,b:2 --map-by socket --rank-by span
    HWLOC_SYNTHETIC='core:1 pu:2'
    try 'a=0' hosts -H a -ppn allcores
    try "a=0$( (($(nproc) < 2)) || echo -1)" hosts -H a -ppn all
)

try '0 1' cores -n 2 --use-hwthread-cpus --map-by :PE=1
try '0 1' cores count_threads=on -n 2 --cpus-per-proc 1
try '0-7 8-15' cores -n 2 -npersocket 1
try '0-7 0-7' cores -n 2 --ppr 2:socket
try '0-1 2-3' cores -n 2 -bycore --bind-to-core
try '0-1 8-9 2-3' cores -n 3 -bysocket --bind-to core
try '0-1 2-3 8-9' cores -n 3 --map-by socket --bind-to core --rank-by fill
try '0-1 8-9 2-3 10-11' cores -n 4 --map-by ppr:2:socket --bind-to core --rank-by socket
try '0-7 8-15' cores -n 2 --bind-to-socket
try '- -' cores -n 2 --bind-to-none
try '0-1 2-3' cores HYDRA_BINDING=core -n 2
try '- -' cores bind_to=core -n 2 --bind-to none
try '0,2 5 0,2' cores -n 3 -bind-to user:0+2,5
try '12-13 4-5 6-7' cores -n 3 --cpu-list 6,2-3 --bind-to cpu-list:ordered
try '0-3 8-9' cores -n 2 --cpu-bind verbose,list:0-3:8,9
try '0-1 4-7' cores PALS_CPU_BIND=mask:3,0xf0 -n 2
try '0-2 3-5' cores -n 2 --cpu-bind depth -d 3
try '0-3 4-7' cores -n 2 --cpu-bind core --depth 2
try '0-2 3-5' cores PALS_DEPTH=3 -n 2
try '0-2 3-5' cores -n 2 -binding 'pin=1;domain=3'
try '0-2 3-5' cores I_MPI_PIN_DOMAIN=omp -genv OMP_NUM_THREADS 3 -n 2
try '0-7 8-15' cores I_MPI_PIN_DOMAIN=socket -n 2
try '0-1 4-7' cores 'I_MPI_PIN_DOMAIN=[3,f0]' -n 2
try '7 2 3' cores -n 3 -binding map=7,2-3
try '0-1 8-9' cores I_MPI_PIN_PROCESSOR_LIST=allcores:map=scatter -n 2
try '- -' cores -n 2 -binding pin=0
try '- -' cores I_MPI_PIN=off I_MPI_PIN_DOMAIN=core -n 2
try '0-1 2-3' cores -n 2 -binding cell=core
try '0 1' cores -n 2 -binding cell=unit
try '0-1 8-9' cores -n 2 -binding 'order=scatter;cell=core'
try '0-1 8-9' cores I_MPI_PIN_ORDER=scatter I_MPI_PIN_DOMAIN=core -n 2
try '*no processor 99*' status --cpu-bind list:99999999 -n 1 true
first=$(allowed --bind-to core) first_thread=$(allowed --bind-to hwthread)
try "$first" allowed --cpu-set 0
try "$first" allowed cpu_set=0 -q
try "$first_thread" allowed -binding "exclude=$((first_thread + 1))-9999"
try "$first_thread" allowed "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=$((first_thread + 1))-9999" -q
if [[ -e /proc/self/numa_maps && $(memory -q) == default ]]; then
    try 'interleave:0' memory -membind interleave:0
    try 'bind:*' memory PALS_MEM_BIND=local -q
else
    echo ' -membind PALS_MEM_BIND= ' >>tried
fi

try '\[] \[food] \[]' fed --stdin 1
try '\[food] \[food] \[food]' fed -s all
try "0@$here out 0@$here err" prints -prepend-pattern '%r@%h '
try '??? ??? * ????<stdout>:out *<stderr>:err' prints --timestamp-output
try '*:??:* ????<stdout>:out *' prints --output timestamp
try '*:??:* ????<stdout>:out *' prints timestamp_output=on -q
try '\[1,0]<stdout>:out \[1,0]<stderr>:err' prints --tag-output
try '\[1,0]<stdout>:out *' prints tag_output=on -q
try '\[1,0]<stdout>:out \[1,0]<stdout>:err' prints --output TAG,merge-stderr-to-stdout
try "\\[1,0]\\[$here]<stdout>:out *" prints --output tag-detailed
try '\[0] out \[0] err' prints -l
try "$here 0: out $here 0: err" prints --label
try "$here 0: out *" prints PALS_LABEL=1 -q
try '\[1,0]<stdout>:out \[1,0]<stdout>:err' prints --output tag --merge-stderr-to-stdout
try '2 logs/0:o0 logs/1:o1' logs -outfile-pattern logs/%r
try '2 logs/all:e0 logs/all:e1' logs -errfile-pattern logs/all
try '4 logs/1/rank.0/stderr:e0 logs/1/rank.0/stdout:o0 logs/1/rank.1/*' logs --output-filename logs
try '4 logs/1/rank.0/*' logs output_folder=logs -q
try '0 logs/%r/rank.0/stderr:e0 *' logs --output directory=logs/%r:nojobid:nocopy
try '4 logs/x.0.err:e0 logs/x.0.out:o0 *' logs --output filename=logs/x
try '*cannot write /dev/null/0*' status -outfile-pattern /dev/null/%r -n 1 true
try '*No space left*status 1' status -outfile-pattern /dev/full -n 1 echo

try '*status 110' status --timeout 1 -n 1 sleep 9
try '*not "soon"*' status I_MPI_JOB_TIMEOUT=soon -n 1 true
try '*not "soon"*' status --runtime-options timeout=soon -n 1 true
try '*launch_timeout*' status --spawn-timeout soon true
try '*launch_timeout*' status I_MPI_JOB_STARTUP_TIMEOUT=soon -n 1 true
try 'status 3' survives -q
for way in --keep-going -disable-auto-cleanup '--with-ft ulfm' '--runtime-options recoverable' 'failure_ends_job=off -q' \
    'fault_tolerance=on -q'; do
    # shellcheck disable=SC2086
    try 'alive status 3' survives $way
done
try '*check = on*' whole --check -n 1 sluice info check
try '*page.html*status 1' status --report missing/page.html true
for way in --display-map --display-devel-map '--display map' 'display_map=on -q'; do
    # shellcheck disable=SC2086
    try 'a: ranks 0' whole $way -H a true
done
for way in --display-allocation --display-devel-allocation '--display allocation'; do
    # shellcheck disable=SC2086
    try 'a: slots=3' whole $way -H a:3 -n 1 true
done
for way in --report-bindings -prot '--display bindings' 'report_bindings=on -q'; do
    # shellcheck disable=SC2086
    try 'rank 0 on * is not bound' whole $way -n 1 true
done
try '*rank 0 on * ended with status 0*' whole -print-all-exitcodes -n 1 true
try '' whole --do-not-launch -n 1 echo started
try '' whole --runtime-options donotlaunch -n 1 echo started
try '[1-9]*[0-9]' whole --report-pid - -n 1 true
try '*Sluice*Open MPI? 4.*' whole --version
try '*--hostfile*' whole --help
try '*Refused*' whole --help-markdown
expect_contains "$(mpiexec.hydra --version)" HYDRA

# The rest of the rows speak for themselves, in every spelling.
sed -i 's/ --/ -/g' tried
while IFS= read -r row; do
    mapfile -t spellings < <(grep -o '`[^`]*`' <<<"${row% | *}" | tr -d '`' | sed 's/^--/-/')
    value=$(sed -n 's/^-[^ ]* [A-Z].*/1/p' <<<"${spellings[-1]}")
    is_tried=false
    for spelling in "${spellings[@]}"; do
        spelling=$(sed 's/ [A-Z].*//; s/=[A-Z].*/=/' <<<"$spelling")
        read -ra words <<<"$spelling"
        if ((${#words[@]} == 1)); then words+=(${value:+"$value"}); fi
        if [[ $spelling == -binding* && $spelling != *=* ]]; then words[1]+='=1'; fi
        if [[ $row == *' | Refused: '* ]]; then
            expect_failure "is not supported; $(sed 's/.* | Refused: //; s/ |$//' <<<"$row")" mpirun "${words[@]}" true
        elif [[ $row == *' | None: '* && $spelling == -* ]]; then
            expect_equal "$(mpirun "${words[@]}" -n 2 echo same 2>&1 | xargs)" 'same same'
        elif [[ $row == *' | None: '* ]]; then
            [[ $spelling == *=* ]] || spelling+='=1'
            expect_equal "$(env "$spelling" mpirun -H a echo same 2>&1)" same
        elif ! grep -qiE -- " ${spelling/ / (.*[,;])?}([ =,]|$([[ $spelling == *= ]] && echo .))" tried; then
            continue
        fi
        is_tried=true
    done
    $is_tried || fail "no case for $row"
done < <(grep '^| `' table)
