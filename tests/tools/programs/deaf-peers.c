/* On 4 ranks. Rank 0 floods ranks 1 and 2, which stay out of MPI until rank 3 has heard from it and
 * made the file `heard`. */
#include "mpi/p2p/messages.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MESSAGES = 100, BYTES = 4000 };

static void flood_and_tell(void) {
    static MPI_Request requests[2 * MESSAGES];
    unsigned char *data = make_message(BYTES, 1);
    for (int i = 0; i < LENGTH(requests); i++)
        MPI_Isend(data, BYTES, MPI_BYTE, 1 + i % 2, 0, WORLD, &requests[i]);
    for (int i = 0; i < MESSAGES; i++) send_message(BYTES, 1, 3, 0);
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    free(data);
}

int main(void) {
    test_start();
    if (rank == 0) {
        for (int peer = 1; peer < size; peer++) await_signal(peer);
        flood_and_tell();
        return test_finish();
    }
    MPI_Ssend(&rank, 1, MPI_INT, 0, SIGNAL_TAG, WORLD);
    while (rank != 3 && access("heard", F_OK)) usleep(10000);
    for (int i = 0; i < MESSAGES; i++) receive_message(BYTES, 1, 0, 0);
    if (rank == 3) CHECK(!mkdir("heard", 0700));
    return test_finish();
}
