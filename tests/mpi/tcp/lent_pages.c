/* Pages that were lent to the kernel keep their bytes until they are read, whatever the sender does
 * next and however slow the receiver is. */
/* test: ranks=3 settings=transports=tcp abis=standard skip=budget,tcp,hosts */
#include "mpi/check.h"

#include <unistd.h>

enum { MESSAGES = 60, LONGEST = 100000 };

static int data[LONGEST];

static int count_of(int message) {
    return message % 20 == 9 ? LONGEST : 4000 + 450 * message;
}

/* The receiver stays outside MPI until a file says that the send has ended. */
static void a_matched_send_ends(void) {
    char path[64];
    MPI_Request request;
    snprintf(path, sizeof path, "sent-%d.flag", (int)getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Send(data, LONGEST, MPI_INT, 0, 0, MPI_COMM_WORLD);
        CHECK(!symlink("nowhere", path));
    }
    if (rank != 0) return;
    MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(data, LONGEST, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    while (unlink(path)) usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    test_start();
    RUN(a_matched_send_ends);
    for (int message = 0; rank == 0 && message < MESSAGES; message++) {
        for (int index = 0; index < count_of(message); index++) data[index] = index * message;
        for (int other = 1; other < size; other++)
            MPI_Send(data, count_of(message), MPI_INT, other, 0, MPI_COMM_WORLD);
        memset(data, 0xff, sizeof data);
    }
    for (int message = 0; rank != 0 && message < MESSAGES; message++) {
        if (message % 10 == 0) usleep(20000 * (unsigned)rank);
        MPI_Recv(data, LONGEST, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int index = 0; index < count_of(message); index++)
            CHECK_EQUAL(data[index], index * message);
    }
    return test_finish();
}
