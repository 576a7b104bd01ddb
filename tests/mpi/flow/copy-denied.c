/* Long messages still arrive when the kernel starts to refuse its short cuts in mid-run. */
/* test: ranks=2,5 abis=standard skip=budget,hosts */
#include "mpi/check.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COUNT = 1 << 18 };

static void deny_copies(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_vmsplice, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {.len = LENGTH(rules), .filter = rules};
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
          !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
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
