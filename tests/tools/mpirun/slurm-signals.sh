# Each rank gets Slurm's warning signal once, wherever it runs and however the signal is sent.
# shellcheck disable=SC2016  # the ranks expand their own variables
# test: timeout=120
source "$SOURCE/tests/tools/mpirun/lib.bash"
on_hosts --slurm 2

cat >rank.py <<'END'
import os, signal, time
for each in signal.SIGUSR1, signal.SIGTERM:
    signal.signal(each, lambda *_: os.write(1, b"warned %s\n" % os.environb[b"PMI_RANK"]))
print("ready")
while not os.path.exists("go"): time.sleep(0.05)
END

has_step() { [[ $(squeue --noheader --steps --jobs "$1" --format %i) =~ \.[0-9] ]]; }
is_empty() { [[ -z $(squeue --noheader) ]]; }

# warn NODES COMMAND SCANCEL-ARGUMENT...
warn() {
    rm -f go
    : >log
    local id
    id=$(sbatch --parsable --nodes "$1" --ntasks 2 --output log --wrap "$2 python3 rank.py && echo fine")
    eventually 30 has_lines 2 ready
    eventually 30 has_step "$id"
    sleep 0.5
    scancel "${@:3}" "$id"
    eventually 10 has_lines 2 warned
    sleep 1
    touch go
    eventually 30 is_empty
    expect_equal "$(grep -o 'warned.*\|fine' log | sort | xargs)" 'fine warned 0 warned 1'
}

warn 2 mpirun --signal USR1
warn 1 'SLURM_STEP_ID=-5 mpirun' --signal USR1 # As newer versions mark a batch script.
warn 1 mpirun --signal USR1
warn 2 mpirun --signal TERM
warn 2 'trap : USR1; mpirun' --full --signal USR1
warn 2 'mpirun -launcher ssh' --signal USR1
warn 1 'srun --ntasks 1 mpirun -n 2' --signal USR1
