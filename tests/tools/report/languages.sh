# The report names the program's own lines on each interface, in Fortran and in Python.
# test: timeout=180
source "$SOURCE/tests/tools/report/lib.bash"
[[ -z $SANITIZE ]] || skip "these programs are not built with the sanitizers"
built_with FORTRAN || skip "there is no mpifort"

for module in mpi mpi_f08; do
    cat >late.f90 <<END
program late
    use $module
    integer :: error
    call MPI_Init(error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program
END
    for abi in standard openmpi mpich; do
        mpifort --abi=$abi -g late.f90 -o late
        mpirun -n 2 --report job.html ./late
        expect_contains "$(<job.html)" '"call":"MPI_Barrier","place":"late at late.f90:5","ranks":2'
    done
done

python=${SLUICE_TEST_PYTHON:-/usr/bin/python3}
"$python" -c 'import mpi4py' 2>/dev/null || skip "$python has no mpi4py; Fortran passed"
name='<img src=x onerror=alert(1)>"[[.py'
cat >"$name" <<'END'
import time
from mpi4py import MPI
def swap(world):
    if world.rank == 1:
        time.sleep(1)
        world.send("late", 0)
    elif world.rank == 0:
        world.recv(source=1)
swap(MPI.COMM_WORLD)
END
mpirun -n 3 --mca check 1 --report job.html "$python" "$name"
page=$(drawn job.html)
expect_contains "$page" '<b>Ranks wait for rank 1 in MPI_'
expect_contains "$page" '(swap at &lt;img src=x onerror=alert(1)&gt;"[[.py:8).</b>'
