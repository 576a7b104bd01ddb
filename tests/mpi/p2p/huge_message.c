/* One message of more than 2^31 bytes arrives exactly. */
/* test: abis=standard skip=budget,hosts timeout=120 */
#include "messages.h"

#include <sys/mman.h>
#include <unistd.h>

/* To spare memory, most of each buffer is one small piece mapped over and over. The last pieces,
 * on both sides of byte 2^31, are memory of their own. */
enum { PIECE = 1 << 22, REPEATED = 511, PIECES = REPEATED + 2 };
static const MPI_Count BYTES = (MPI_Count)PIECES * PIECE - GUARD_BYTES - 3;

static unsigned char *map_buffer(void) {
    int access = PROT_READ | PROT_WRITE, piece = memfd_create("piece", 0);
    unsigned char *buffer = mmap(NULL, (size_t)PIECES * PIECE, access,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(buffer != MAP_FAILED && ftruncate(piece, PIECE) == 0);
    for (size_t i = 0; i < REPEATED; i++)
        CHECK(mmap(buffer + i * PIECE, PIECE, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE, piece,
                   0) != MAP_FAILED);
    close(piece);
    return buffer;
}

int main(void) {
    test_start();
    unsigned char *buffer = map_buffer(), *tail = buffer + (size_t)REPEATED * PIECE;
    size_t tail_bytes = buffer + BYTES - tail;
    if (rank == 1) {
        fill_message(buffer, PIECE, 1);
        fill_message(tail, tail_bytes, 2);
        MPI_Send_c(buffer, BYTES, MPI_BYTE, 0, 0, WORLD);
    } else {
        MPI_Status status;
        MPI_Count count;
        int small_count;
        memset(tail + tail_bytes, GUARD, GUARD_BYTES);
        MPI_Recv_c(buffer, BYTES + 1, MPI_BYTE, 1, 0, WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        CHECK_EQUAL(count, BYTES);
        MPI_Get_count(&status, MPI_BYTE, &small_count);
        CHECK_EQUAL(small_count, MPI_UNDEFINED);
        for (int i = 0; i < PIECE; i++) CHECK_EQUAL(buffer[i], pattern_byte(i, 1));
        check_message(tail, tail_bytes, 2);
    }
    return test_finish();
}
