/* Spawning and disconnecting in a loop uses no more memory, descriptors or threads as it goes, and
 * on one host it listens only on loopback. */
/* test: ranks=1 abis=standard */
#include "family.h"
#include "mpi/tcp/sockets.h"

#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

enum { ROUNDS = 20, CHILDREN = 2 };

static int count_entries(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, NULL);
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    return count;
}

static void spawn_rounds(int rounds) {
    for (int round = 0; round < rounds; round++) {
        int found;
        MPI_Comm children = spawn("child", CHILDREN, MPI_COMM_SELF);
        own_loopback_listener();
        check_and_disconnect(&children, CHILDREN);
        /* Lets the children go, so that each round ends in the same state. */
        while (count_tcp_sockets()) {
            MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
            usleep(1000);
        }
    }
}

int main(int count, char **arguments) {
    (void)count;
    if (*family_start(arguments)) {
        check_and_disconnect(&parent, 1);
        return test_finish();
    }
    spawn_rounds(ROUNDS / 2);
    size_t memory = mallinfo2().uordblks;
    int descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    spawn_rounds(ROUNDS);
    /* A peer takes about 1 KiB, and the allocator keeps a few freed blocks of each size. */
    CHECK(mallinfo2().uordblks < memory + ROUNDS * CHILDREN * 300);
    CHECK(count_entries("/proc/self/fd") <= descriptors + 2);
    CHECK(count_entries("/proc/self/task") <= threads + 4);
    return test_finish();
}
