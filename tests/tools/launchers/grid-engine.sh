# A job under Debian's Grid Engine: mpirun uses its slots, and starts the other host by qrsh.
# test: timeout=120
# shellcheck disable=SC2016  # the job expands its own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
((EUID == 0)) || skip 'the test hosts need root'
if [[ -z ${ON_TEST_HOSTS-}${HAS_GRID_ENGINE-} ]]; then
    layers=
    for package in gridengine-{common,client,master,exec} libjemalloc2 libmunge2; do
        "$SOURCE/tests/lab/unpack" "$package" "$PEERS"
        layers+=$PEERS/$package/usr:
    done
    unshare --mount mount -t overlay -o "lowerdir=$layers/usr" packages /usr || skip 'it needs overlays'
    HAS_GRID_ENGINE=1 unshare --mount bash -ec 'mount -t overlay -o "lowerdir=$1/usr" packages /usr; bash "$0"' \
        "$0" "$layers"
    exit
fi
on_hosts 2

export SGE_ROOT=$PWD/root SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
files=/usr/share/gridengine arch=$(/usr/share/gridengine/util/arch)
mkdir -p root/{default/common,bin,utilbin,lib} spool/{db,qmaster,execd}
ln -s $files/util root/
for folder in bin utilbin lib; do ln -s /usr/lib/gridengine "root/$folder/$arch"; done
PATH=$SGE_ROOT/bin/$arch:$PATH
echo node1 >root/default/common/act_qmaster
sed "s|sgeadmin|none|; s|/var/spool/gridengine/spooldb|$PWD/spool/db|; s|/var/spool/gridengine|$PWD/spool|
    s|/usr/sbin|$SGE_ROOT/bin|" $files/default-bootstrap >root/default/common/bootstrap
sed "s|/var/spool/gridengine|$PWD/spool|; s|^\(min_.id  *\)1000|\10|; s|^\(load_report_time  *\).*|\100:00:02|
    s|flush_time=00:00:15|flush_time=00:00:01|" $files/default-configuration >configuration
{
    spoolinit berkeleydb libspoolb "$PWD/spool/db" init
    spooldefaults configuration configuration
    spooldefaults complexes $files/util/resources/centry
    spooldefaults usersets $files/util/resources/usersets
    spooldefaults managers root
    sge_qmaster
    eventually 30 qconf -as node1 # It answers only a while after it has gone into the background.
    qconf -ah node2
    # Each object is made from its template, by an editor that is a script.
    edit() { printf '#!/bin/sh\nsed -i "%s" "$1"\ntouch -d tomorrow "$1"\n' "$1" | install /dev/stdin editor && EDITOR=$PWD/editor qconf "${@:2}"; }
    edit 's/^slots.*/slots 4/; s/^control_slaves.*/control_slaves TRUE/; s/^allocation_rule.*/allocation_rule 2/' -ap mpi
    edit 's/^hostlist.*/hostlist node1 node2/; s/^slots.*/slots 2/; s/^pe_list.*/pe_list mpi/; s/^load_thr.*/load_thresholds NONE/' -aq all.q
    edit 's/^schedule_interval.*/schedule_interval 0:0:1/' -msconf
    sge_execd
    # shellcheck disable=SC2029  # it is meant to expand here
    ssh node2 "$(declare -px SGE_ROOT SGE_CELL SGE_QMASTER_PORT SGE_EXECD_PORT); $SGE_ROOT/bin/$arch/sge_execd"
} >setup 2>&1 || fail "$(<setup)"

cat >job <<'END'
PATH=$PREFIX/bin:$PATH
mpirun --display-map "$act"
mpirun -N 1 sh -c 'p=$$; while [ $p -gt 1 ]; do ps -o comm= $p; p=$(ps -o ppid= $p); done | xargs' |
    grep -c 'sluice-keeper.*sge_shepherd.*sge_execd'
END
timeout 60 qsub -sync y -V -cwd -j y -o log -S /bin/bash -pe mpi 4 job >/dev/null || fail "$(cat setup log)"
expect_equal "$(sed 's/^node[12]/node/' log | paste -sd,)" 'node: ranks 0-1,node: ranks 2-3,4 ranks, sum 6,2'
