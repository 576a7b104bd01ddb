/* Messages of every size near a threshold arrive whole, at any alignment and in any layout. */
#include "messages.h"

/* A threshold is a power of two, less the header that shares the space. */
enum { EVERY_SIZE_BELOW = 300, LARGEST_POWER = 21, LARGEST_STRIDED = 1 << 18 };
static const int OFFSETS[] = {-64, -48, -32, -24, -16, -8, -1, 0, 1};

static void for_each_size(void (*test)(int bytes)) {
    for (int bytes = 0; bytes < EVERY_SIZE_BELOW; bytes++) test(bytes);
    for (int power = 9; power <= LARGEST_POWER; power++)
        for (int i = power > 17 ? LENGTH(OFFSETS) - 3 : 0; i < LENGTH(OFFSETS); i++)
            test((1 << power) + OFFSETS[i]);
}

static void arrives_before_its_receive(int bytes) {
    if (rank == 1) send_message(bytes, bytes, 0, 1);
    if (rank != 0) return;
    MPI_Status status;
    MPI_Probe(1, 1, WORLD, &status);
    check_status(&status, 1, 1, bytes);
    receive_message(bytes, bytes, 1, 1);
}

static void crosses_another_between_odd_addresses(int bytes) {
    MPI_Status status;
    int from = bytes % 5, to = bytes % 7;
    unsigned char *data = make_room(from + bytes), *room = make_room(to + bytes + 9);
    fill_message(data + from, bytes, rank);
    MPI_Sendrecv(data + from, bytes, MPI_BYTE, !rank, 2, room + to, bytes + 9, MPI_BYTE, !rank, 2,
                 WORLD, &status);
    check_status(&status, !rank, 2, bytes);
    check_message(room + to, bytes, !rank);
    for (int i = 0; i < to; i++) CHECK_EQUAL(room[i], GUARD);
    free(data);
    free(room);
}

/* Blocks of 3 bytes in every 5, so that fragments end inside blocks. */
static void goes_into_gaps_and_back(int bytes) {
    if (bytes > LARGEST_STRIDED) return;
    int blocks = bytes / 3;
    if (rank == 0) {
        send_message(3 * blocks, bytes, 1, 3);
        receive_message(3 * blocks, bytes, 1, 3);
        return;
    }
    MPI_Datatype strided;
    MPI_Type_vector(blocks, 3, 5, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    unsigned char *room = make_room(5 * blocks);
    MPI_Recv(room, 1, strided, 0, 3, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 5 * blocks; i++)
        CHECK_EQUAL(room[i], i % 5 < 3 ? pattern_byte(i / 5 * 3 + i % 5, bytes) : GUARD);
    MPI_Request request;
    MPI_Isend(room, 1, strided, 0, 3, WORLD, &request);
    MPI_Type_free(&strided); /* The send must keep it alive. */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(room);
}

int main(void) {
    test_start();
    for_each_size(arrives_before_its_receive);
    for_each_size(crosses_another_between_odd_addresses);
    for_each_size(goes_into_gaps_and_back);
    return test_finish();
}
