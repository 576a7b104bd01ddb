/* Usage: all-pairs BYTES ROUNDS [put|get|alloc]
 * In each round every rank gives every other a message, or accesses its window. Each message is in
 * new pages at the address of the last, which with `alloc` are MPI_Alloc_mem's. Prints the most KiB
 * that the kernel had pinned for a rank, at the start and at the end. */
#include "mpi/p2p/messages.h"

#include <sys/mman.h>

static int bytes, rounds;
static bool allocates;

static int pinned_kib(void) {
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) test_abort();
    int kib = -1;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmPin:", 6)) kib = (int)strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

static unsigned char *new_pages(unsigned char *old) {
    unsigned char *pages;
    if (allocates && old) MPI_Free_mem(old);
    if (allocates)
        MPI_Alloc_mem(bytes + GUARD_BYTES, MPI_INFO_NULL, &pages);
    else
        pages = mmap(old, bytes + GUARD_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (old ? MAP_FIXED : 0), -1, 0);
    CHECK(pages != MAP_FAILED);
    return memset(pages, GUARD, bytes + GUARD_BYTES);
}

static void exchange(unsigned char *out, int to, unsigned char *in, int from, const char *way) {
    if (!way || allocates) {
        MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, WORLD,
                     MPI_STATUS_IGNORE);
        return;
    }
    bool puts = !strcmp(way, "put");
    MPI_Win window;
    MPI_Win_create(puts ? in : out, bytes, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock(MPI_LOCK_SHARED, puts ? to : from, 0, window);
    if (puts)
        MPI_Put(out, bytes, MPI_BYTE, to, 0, bytes, MPI_BYTE, window);
    else
        MPI_Get(in, bytes, MPI_BYTE, from, 0, bytes, MPI_BYTE, window);
    MPI_Win_unlock(puts ? to : from, window);
    MPI_Win_free(&window);
}

int main(int count, char **arguments) {
    test_start();
    if (count < 3) test_abort();
    bytes = (int)strtol(arguments[1], NULL, 10);
    rounds = (int)strtol(arguments[2], NULL, 10);
    allocates = arguments[3] && !strcmp(arguments[3], "alloc");
    int pinned[2] = {pinned_kib()};
    unsigned char *out = NULL, *in = NULL;
    for (int round = 0; round < rounds; round++)
        for (int distance = 1; distance < size; distance++) {
            int to = (rank + distance) % size, from = (rank + size - distance) % size;
            fill_message(out = new_pages(out), bytes, (round * size + rank) * size + to);
            exchange(out, to, in = new_pages(in), from, arguments[3]);
            check_message(in, bytes, (round * size + from) * size + rank);
        }
    pinned[1] = pinned_kib();
    MPI_Allreduce(MPI_IN_PLACE, pinned, 2, MPI_INT, MPI_MAX, WORLD);
    if (rank == 0) printf("%d %d\n", pinned[0], pinned[1]);
    return test_finish();
}
