#!/bin/bash
# A library that was built for another interface works with --abi, and stops the program without it.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"
[[ -z $SANITIZE ]] || skip 'the programs would need the sanitizers too'

fftw=()
for package in libfftw3-{dev,double3,mpi-dev,mpi3}; do
    "$SOURCE/tests/lab/unpack" "$package" "$PEERS"
    fftw+=("$PEERS/$package/usr/.")
done
cp -a "${fftw[@]}" .
mv lib/*-linux-gnu/libfftw3{,_mpi}.so* .
export CPATH=include LIBRARY_PATH=. LD_LIBRARY_PATH=$PWD

cat >transform.c <<'END'
#include <fftw3-mpi.h>
int main(void) {
    ptrdiff_t rows, first;
    MPI_Init(NULL, NULL);
    fftw_mpi_init();
    fftw_complex *data = fftw_alloc_complex(fftw_mpi_local_size_2d(8, 8, MPI_COMM_WORLD, &rows, &first));
    fftw_plan plan = fftw_mpi_plan_dft_2d(8, 8, data, data, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < 8 * rows; i++) data[i][0] = 1, data[i][1] = 0;
    fftw_execute(plan);
    if (!first) printf("%g\n", data[0][0]);
    return MPI_Finalize();
}
END
mpicc --abi=openmpi transform.c -lfftw3_mpi -lfftw3 -o matched
expect_equal "$(./matched)" 64
expect_equal "$(SLUICE_ABI=openmpi mpirun -n 2 ./matched 2>&1)" 64

# Without mpirun the other side is the system's MPI, for which this stands.
mkdir system
cc -shared -xc - -Wl,-soname,libmpi.so.40 -o system/libmpi.so.40 < <(
    echo 'void PMPI_Init(void) {}'
    nm -Du libfftw3_mpi.so | awk '/ompi_|MPI_/ { print "char", $2, "[512];" }'
)
LD_LIBRARY_PATH+=:$PWD/system
mpicc transform.c -lfftw3_mpi -lfftw3 -Wl,--allow-shlib-undefined -o mixed
for launcher in env 'mpirun -n 2'; do
    read -ra launch <<<"$launcher"
    expect_failure "./mixed wants the standard ABI (libmpi_abi.so.1), but $PWD/libfftw3_mpi.so.3 wants Open MPI's ABI (libmpi.so.40)" \
        "${launch[@]}" ./mixed
    expect_contains "$output" --abi=openmpi
done

# The host opens its arguments. One that starts with + is then asked to call MPI.
cat >host.c <<'END'
#include <dlfcn.h>
#include <mpi.h>
int main(int count, char **words) {
#ifndef BARE
    MPI_Init(NULL, NULL);
#endif
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i] + (*words[i] == '+'), RTLD_NOW);
        if (!library) return 9;
        if (*words[i] == '+') ((void (*)(void))dlsym(library, "work"))();
    }
#ifndef BARE
    MPI_Finalize();
#endif
}
END
cat >work.c <<'END'
#include <mpi.h>
void work(void) {
#ifdef STARTS
    MPI_Init(NULL, NULL);
#endif
    MPI_Barrier(MPI_COMM_WORLD);
#ifdef STARTS
    MPI_Finalize();
#endif
}
END
mpicc host.c -o host
mpicc -DBARE -c host.c && cc host.o -o bare
mpicc -shared -fPIC -DSTARTS work.c -o starts.so
mpicc --abi=mpich -shared -fPIC work.c -o for-mpich.so
mpicc --abi=mpich -shared -Wl,--no-as-needed -xc /dev/null -o idle.so

expect_failure "for-mpich.so wants MPICH's ABI (libmpi.so.12)" mpirun -n 1 ./host for-mpich.so
SLUICE_ABI_CHECK=0 expect_status 0 mpirun -n 1 ./host for-mpich.so
expect_equal "$output" ''

# No alarm: MPIs that are only probed, a library that calls none, and modules that are kept apart.
expect_status 0 mpirun -n 1 ./host libmpi.so.12 libmpi.so.40 idle.so
expect_status 0 mpirun -n 1 ./bare libmpi.so.40 for-mpich.so +starts.so
expect_equal "$output" ''
expect_failure 'called before MPI_Init' mpirun -n 1 ./bare starts.so +for-mpich.so
expect_contains "$output" 'two MPIs in one process'
