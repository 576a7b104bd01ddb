#!/bin/bash
# Reports reach the program's own line through a deep stripped library, and through Python.
# test: timeout=120
source "$SOURCE/tests/tools/diagnose/lib.bash"
[[ -z $SANITIZE ]] || skip 'these programs are built without sanitizers'
ulimit -c 0

cat >solver.c <<'END'
#include <mpi.h>
int odd(int depth);
int even(int depth) { return 3 * (depth ? odd(depth - 1) : MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)); }
int odd(int depth) { return 5 * even(depth - 1); }
END
printf '%s\n' '#include <mpi.h>' 'int even(int);' 'int main(void) {' 'MPI_Init(0, 0);' \
    'return even(50); }' >user.c
mpicc -O2 -fomit-frame-pointer -s -shared -fPIC solver.c -o libsolver.so
mpicc -g user.c -o user "$PWD/libsolver.so"
expect_status 35 mpirun -n 2 ./user
expect_says 'in MPI_Probe, called from main at user.c:5 through even in libsolver.so'

printf '%s\n' '#include <mpi.h>' '#include <stdlib.h>' \
    'int compare(const void *a, const void *b) { return MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }' \
    'int main(void) { MPI_Init(0, 0);' 'qsort((int[2]){0}, 2, sizeof(int), compare); }' >sorter.c
mpicc -g sorter.c -o sorter
expect_status 35 mpirun -n 2 ./sorter
expect_says 'called from compare at sorter.c:3, in a callback under main at sorter.c:5'

python=/usr/bin/python3
$python -c 'import mpi4py, numpy' 2>/dev/null || skip 'no mpi4py with NumPy'
cat >app.py <<'END'
import ctypes, sys, threading, time, numpy
from mpi4py import MPI
def exchange():
    MPI.COMM_WORLD.recv(source=0)
def fall():
    ctypes.string_at(16)
def dawdle():
    open("ready", "w").write("ready"); time.sleep(60)
threading.Thread(target=threading.Event().wait, daemon=True).start()
numpy.ones((200, 200)) @ numpy.ones((200, 200))
globals()[sys.argv[1 + MPI.COMM_WORLD.rank]]()
END
OPENBLAS_NUM_THREADS=2 expect_status 35 mpirun -n 2 --bind-to none $python app.py exchange exchange
expect_says 'ranks 0-1 are in MPI_' 'called from exchange at app.py:4 waiting'
expect_status 139 mpirun -n 1 $python app.py fall
expect_says 'fall at app.py:6 <module> at app.py:11'

ln -s $python "py$$"
start mpirun -n 2 "./py$$" app.py dawdle exchange
eventually 'exchange at app.py:4' sluice stacks "py$$"
eventually ready cat ready
stop
output=$(<log)
expect_says 'rank 0 is computing in dawdle at app.py:8' 'called from exchange at app.py:4'
