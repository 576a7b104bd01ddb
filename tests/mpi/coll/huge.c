/* Sizes past 2^31 bytes arrive whole. The buffers are mapped over and over onto a little memory,
 * but for their last stretch, so a wrong length or offset shows there. */
/* test: ranks=2 abis=standard skip=budget,tcp,hosts */
#include "mpi/coll/ways.h"

#include <sys/mman.h>
#include <unistd.h>

enum { STRETCH = 1 << 20, STRETCHES = 2049 };
static const size_t BYTES = (size_t)STRETCH * STRETCHES;

static unsigned char *huge_buffer(int body, int end) {
    int file = memfd_create("stretch", 0);
    CHECK(file >= 0 && ftruncate(file, STRETCH) == 0);
    unsigned char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(buffer != MAP_FAILED);
    for (size_t at = 0; at < BYTES - STRETCH; at += STRETCH)
        CHECK(mmap(buffer + at, STRETCH, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) != MAP_FAILED);
    close(file);
    memset(buffer, body, STRETCH);
    memset(buffer + BYTES - STRETCH, end, STRETCH);
    return buffer;
}

static void check_ends(const unsigned char *buffer, int body, int end) {
    for (size_t at = 0; at < STRETCH; at++) {
        CHECK_EQUAL(buffer[at], body);
        CHECK_EQUAL(buffer[BYTES - STRETCH + at], end);
    }
}

static void broadcasts_and_reduces(void) {
    MPI_Comm comm = duplicate(MPI_COMM_WORLD, true);
    unsigned char *in = huge_buffer(0, 0), *out = huge_buffer(1 + rank, 10 + rank);
    MPI_Allreduce_c(out, in, (MPI_Count)BYTES, MPI_UINT8_T, MPI_SUM, comm);
    check_ends(in, 3, 21);
    MPI_Bcast_c(out, (MPI_Count)BYTES, MPI_BYTE, 1, comm);
    check_ends(out, 2, 11);
    munmap(in, BYTES);
    munmap(out, BYTES);
    MPI_Comm_free(&comm);
}

int main(void) {
    test_start();
    RUN(broadcasts_and_reduces);
    return test_finish();
}
