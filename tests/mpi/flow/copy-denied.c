/* Long messages still arrive when the kernel starts to refuse its short cuts in mid-run. */
/* test: ranks=2,5 abis=standard skip=budget,hosts */
#include "deny.h"
#include "mpi/check.h"

#include <unistd.h>

enum { COUNT = 1 << 18 };

static void deny_copies(void) {
    CHECK(deny_system_call(SYS_process_vm_readv) && deny_system_call(SYS_process_vm_writev));
}

static void exchanges(void) {
    static int out[COUNT], in[COUNT];
    int left = (rank + size - 1) % size;
    MPI_Request request;
    for (int index = 0; index < COUNT; index++) out[index] = index + rank, in[index] = -1;
    MPI_Isend(out, COUNT, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &request);
    if (rank == 0) usleep(5000); /* An absent sender is what the kernel's copy is for. */
    MPI_Recv(in, COUNT, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int index = 0; index < COUNT; index++) CHECK_EQUAL(in[index], index + left);
    MPI_Allreduce(out, in, COUNT, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    for (int index = 0; index < COUNT; index++) CHECK_EQUAL(in[index], index + size - 1);
    MPI_Bcast(out, COUNT, MPI_INT, 1, MPI_COMM_WORLD);
    for (int index = 0; index < COUNT; index++) CHECK_EQUAL(out[index], index + 1);
}

int main(void) {
    test_start();
    for (int round = 0; round < 8; round++) {
        if (round == 5) deny_copies();
        RUN(exchanges);
    }
    return test_finish();
}
