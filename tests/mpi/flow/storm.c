/* Each rank asks every other a question, and polls for theirs meanwhile, as a graph assembler does.
 * Memory for each peer stays small. Prints the most descriptors that any rank then holds. */
/* test: ranks=24 abis=standard */
#include "memory.h"

#include <dirent.h>

enum { COUNT = 1000, QUESTION = 1, ANSWER = 2 };

static void serve_until(MPI_Request *request) {
    while (!is_complete(request)) {
        int waiting, question[COUNT];
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, QUESTION, WORLD, &waiting, &status);
        if (!waiting) continue;
        MPI_Recv(question, COUNT, MPI_INT, status.MPI_SOURCE, QUESTION, WORLD, &status);
        send_int(question[COUNT - 1] + rank, status.MPI_SOURCE, ANSWER);
    }
}

static int open_descriptors(void) {
    int entries = 0;
    DIR *directory = opendir("/proc/self/fd");
    if (!directory) test_abort();
    while (readdir(directory)) entries++;
    closedir(directory);
    return entries - 3; /* ".", ".." and the listing itself */
}

int main(void) {
    int question[COUNT] = {0}, answer;
    MPI_Request asked, answered;
    test_start();
    long before = peak_mib();
    for (int distance = 1; distance < size; distance++) {
        int peer = (rank + distance) % size;
        question[COUNT - 1] = distance;
        MPI_Irecv(&answer, 1, MPI_INT, peer, ANSWER, WORLD, &answered);
        MPI_Isend(question, COUNT, MPI_INT, peer, QUESTION, WORLD, &asked);
        serve_until(&answered);
        MPI_Wait(&asked, MPI_STATUS_IGNORE);
        CHECK_EQUAL(answer, distance + peer);
    }
    MPI_Ibarrier(WORLD, &answered);
    serve_until(&answered);
    check_growth_mib(before, 6);
    int descriptors = open_descriptors();
    MPI_Allreduce(MPI_IN_PLACE, &descriptors, 1, MPI_INT, MPI_MAX, WORLD);
    if (rank == 0) printf("%d\n", descriptors);
    return test_finish();
}
