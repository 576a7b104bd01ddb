# mpirun --report counts what the program did, and harms no file.
source "$SOURCE/tests/tools/mpirun/lib.bash"
traffic=$PROGRAMS/standard/programs/traffic
odd=$'</script><!-- "\\\n é'
hosts_in() { python3 "$SOURCE/tests/tools/report/figures.py" "$1" "$odd"; }

echo old >job.html
expect_status 0 mpirun -n 4 --report job.html "$traffic" "$odd"
expect_equal "$output" ''
expect_equal "$(hosts_in job.html | wc -w)" 4

cp "$traffic" program
expect_failure 'would replace program' mpirun --report program true
cmp program "$traffic"
expect_failure 'cannot write the report no/job.html: No such file' mpirun --report no/job.html touch ran
expect_failure '. is a folder' mpirun --report . touch ran
[[ ! -e ran ]] || fail "the job ran without a place for its report"
expect_status 1 mpirun -n 2 --report /dev/full "$act"
expect_contains "$output" 'cannot write the report /dev/full: No space left'

echo old >job.html
expect_status 3 mpirun -n 1 --report job.html "$act" abort 0 3
expect_contains "$output" 'no rank reached MPI_Finalize'
expect_equal "$(<job.html)" old
expect_status 3 mpirun -n 2 --report job.html "$act" return 1 3
expect_contains "$(<job.html)" '"status":3'
