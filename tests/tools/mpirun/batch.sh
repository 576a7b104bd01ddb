# A bare mpirun uses a batch job's hosts, and starts them by the system's means. These are stand-ins.
# shellcheck disable=SC2016  # the ranks expand their own variables
source "$SOURCE/tests/tools/mpirun/lib.bash"
mkdir -p bin/lx pbs/bin
here=$(uname -n)

# stand_in PATH: its text comes on standard input. Each notes its call, and refuses as the real one.
stand_in() { { echo '#!/bin/bash' && echo 'echo "${0##*/} $*" >>"$HOME/calls"' && cat; } | install /dev/stdin "$1"; }
stand_in bin/ssh <<<'shift $(($# - 1)); exec sh -c "$1"'
stand_in bin/lx/blaunch <<'END'
[[ $LSB_JOBID && " $LSB_MCPU_HOSTS " == *" $1 "* ]] || { echo "blaunch: $1 is not allocated" >&2; exit 1; }
exec sh -c "${*:2}"
END
stand_in bin/lx/qrsh <<'END'
[[ $1 == -inherit && $JOB_ID ]] && grep -qiw "$2" "$PE_HOSTFILE" || exit 1
exec sh -c "${*:3}"
END
stand_in pbs/bin/pbs_attach <<<'[[ $1 == -j && $2 == 7.server ]] && exec "${@:3}"'
stand_in bin/pbs_track <<<'[[ $1 == -j && $2 == 7.server && $3 == -- ]] && exec "${@:4}"'
PATH=$PWD/bin:$PATH

run() {
    : >calls
    mpirun --display-map "$@" "$act" | sed 's/: ranks /=/' | paste -sd' '
}
calls() { cut -d' ' -f1-"$1" calls | sort | paste -sd,; }

printf '%s\n' "$here.cluster" "$here.cluster" a.cluster b.cluster a.cluster >nodes
(
    export PBS_NODEFILE=$PWD/nodes PBS_JOBID=7.server PBS_EXEC=$PWD/pbs
    expect_equal "$(run)" "$here=0-1 a.cluster=2-3 b.cluster=4 5 ranks, sum 10"
    expect_equal "$(calls 2)" 'pbs_attach -j,pbs_attach -j,ssh a.cluster,ssh b.cluster'
    expect_equal "$(run -machinefile nodes -N 1)" "$here=0 a.cluster=1 b.cluster=2 3 ranks, sum 3"
    expect_equal "$(PBS_EXEC=/missing run -H a)" 'a.cluster=0-1 2 ranks, sum 1'
    expect_equal "$(calls 1)" 'pbs_track,ssh'
    expect_equal "$(run -H a-ib)" 'a-ib=0 1 ranks, sum 0'
    expect_equal "$(calls 1)" ssh
    expect_equal "$(HYDRA_HOST_FILE=/missing run -n 1)" "$here=0 1 ranks, sum 0"
    PBS_NODEFILE=/missing expect_failure "cannot read the batch job's PBS_NODEFILE" mpirun true
    PBS_NODEFILE=/dev/null expect_failure 'names no host' mpirun true
)
(
    export LSB_MCPU_HOSTS="$here 1 a 2 b 1 " LSB_JOBID=7 LSF_BINDIR=$PWD/bin/lx
    expect_equal "$(run --mca launch_fanout 1)" "$here=0 a=1-2 b=3 4 ranks, sum 6"
    expect_equal "$(calls 2)" 'blaunch a,blaunch b'
    run -launcher ssh >/dev/null
    expect_equal "$(calls 2)" 'ssh a,ssh b'
    LSB_MCPU_HOSTS='a two' expect_failure 'a has no count of slots' mpirun true
)
expect_equal "$(LSB_HOSTS='a a b' run)" 'a=0-1 b=2 3 ranks, sum 3'
printf '\xef\xbb\xbf%s\r\n\r\n' 'a 2 all.q@a UNDEFINED' >slots
printf '%s\r\n' $'b\t1 all.q@b 0,1' 'A 1 other.q@a UNDEFINED' >>slots
expect_equal "$(PE_HOSTFILE=$PWD/slots JOB_ID=7 SGE_ROOT=$PWD ARC=lx run)" 'a=0-2 b=3 4 ranks, sum 6'
expect_equal "$(calls 3)" 'qrsh -inherit a,qrsh -inherit b'

# The Kubernetes operator's three dialects. Its launcher has no devices, and its workers keep theirs.
printf '%s slots=2\n' job-0.job.svc job-1.job.svc >open-mpi
printf '%s:2\n' job-0.job.svc job-1.job.svc >hydra
retry='-o ConnectionAttempts=10'
in_pod() {
    expect_equal "$(export "${@?}" && run)" 'job-0.job.svc=0-1 job-1.job.svc=2-3 4 ranks, sum 6'
    expect_equal "$(calls 4)" "ssh $retry job-0.job.svc,ssh $retry job-1.job.svc"
}
in_pod OMPI_MCA_orte_default_hostfile=open-mpi "OMPI_MCA_plm_rsh_args=$retry" \
    OMPI_MCA_orte_keep_fqdn_hostnames=true OMPI_MCA_orte_set_default_slots=2
in_pod I_MPI_HYDRA_HOST_FILE=hydra "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=$retry" I_MPI_PERHOST=2
in_pod HYDRA_HOST_FILE=hydra "HYDRA_LAUNCH_EXTRA_ARGS=$retry"
stand_in bin/ssh <<<'NVIDIA_VISIBLE_DEVICES=all exec sh -c "$2"'
expect_equal "$(NVIDIA_VISIBLE_DEVICES='' mpirun -H a sh -c 'echo $NVIDIA_VISIBLE_DEVICES')" all

# A host that lacks mpirun's folder starts its ranks at home, and says so. -wdir must exist.
stand_in bin/ssh <<<'exec sh -c "$2" 7<&-'
exec 7<bin
cd /dev/fd/7
expect_status 0 mpirun -H a pwd
expect_equal "$output" "mpirun: a cannot enter /dev/fd/7, so its ranks start in $HOME"$'\n'"$HOME"
expect_failure 'cannot enter the directory' mpirun -H a -wdir /dev/fd/7 pwd
