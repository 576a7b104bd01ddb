/* Derived types carry the right data between ranks, also when the two sides differ in layout. */
#include "mpi/check.h"

#include <stddef.h>

enum { SIDE = 150, GAP = -1 };

static MPI_Status shift(const void *from, int count, MPI_Datatype type, void *to, int room,
                        MPI_Datatype room_type) {
    MPI_Status status;
    MPI_Sendrecv(from, count, type, (rank + 1) % size, 0, to, room, room_type,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, &status);
    return status;
}

static int matrix[SIDE][SIDE], result[SIDE][SIDE];

static void reset_matrices(void) {
    for (int i = 0; i < SIDE * SIDE; i++) {
        matrix[i / SIDE][i % SIDE] = i;
        result[i / SIDE][i % SIDE] = GAP;
    }
}

static void transposes_with_resized_columns(void) {
    MPI_Datatype column, narrow;
    MPI_Type_vector(SIDE, 1, SIDE, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
    MPI_Type_free(&column);
    MPI_Type_commit(&narrow);
    reset_matrices();
    shift(matrix, SIDE * SIDE, MPI_INT, result, SIDE, narrow);
    for (int i = 0; i < SIDE * SIDE; i++) CHECK_EQUAL(result[i % SIDE][i / SIDE], i);
    MPI_Type_free(&narrow);
    CHECK(narrow == MPI_DATATYPE_NULL);
}

static void moves_a_subarray_into_a_cyclic_share_after_both_are_freed(void) {
    const int sizes[] = {SIDE, SIDE}, half[] = {SIDE, SIDE / 2}, starts[] = {0, 3}, grid[] = {1, 2};
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC};
    const int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Datatype band, odd;
    MPI_Request requests[2];
    MPI_Type_create_subarray(2, sizes, half, starts, MPI_ORDER_C, MPI_INT, &band);
    MPI_Type_create_darray(2, 1, 2, sizes, kinds, blocks, grid, MPI_ORDER_C, MPI_INT, &odd);
    MPI_Type_commit(&band);
    MPI_Type_commit(&odd);
    reset_matrices();
    MPI_Irecv(result, 1, odd, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Type_free(&odd);
    MPI_Isend(matrix, 1, band, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&band);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int row = 0; row < SIDE; row++)
        for (int at = 0; at < SIDE; at++)
            CHECK_EQUAL(result[row][at], at % 2 ? matrix[row][3 + at / 2] : GAP);
}

static void sends_absolute_addresses_and_counts_a_partial_element(void) {
    static struct {
        char letter;
        double number;
    } sent = {'x', 2.5}, received[2];
    const int lengths[] = {1, 1, 1};
    const MPI_Datatype members[] = {MPI_CHAR, MPI_DOUBLE, MPI_CHAR};
    MPI_Aint places[3];
    MPI_Datatype scattered, record;
    MPI_Get_address(&sent.letter, &places[0]);
    MPI_Get_address(&sent.number, &places[1]);
    places[2] = places[0];
    MPI_Type_create_struct(3, lengths, places, members, &scattered);
    MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, sizeof(double)}, members, &record);
    MPI_Type_commit(&scattered);
    MPI_Type_commit(&record);
    MPI_Status status = shift(MPI_BOTTOM, 1, scattered, received, 2, record);
    CHECK(received[0].number == 2.5 && received[1].letter == 'x' && received[1].number == 0);
    int count;
    MPI_Count elements;
    MPI_Get_count(&status, record, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Get_elements(&status, record, &count);
    CHECK_EQUAL(count, 3);
    MPI_Status_set_elements(&status, record, 6);
    MPI_Get_count(&status, record, &count);
    CHECK_EQUAL(count, 3);
    MPI_Status_set_elements_x(&status, record, 5000000001);
    MPI_Get_elements_x(&status, record, &elements);
    CHECK_EQUAL(elements, 5000000001);
    MPI_Type_free(&scattered);
    MPI_Type_free(&record);
}

static void receives_packed_data_with_a_type(void) {
    const int numbers[] = {1, 2, 3};
    char packed[64];
    int position = 0, bytes, received[4], last;
    MPI_Pack_size(3, MPI_INT, MPI_COMM_WORLD, &bytes);
    MPI_Pack(numbers, 3, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    CHECK_EQUAL(position, bytes);
    MPI_Pack(numbers, 1, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    shift(packed, position, MPI_PACKED, received, 4, MPI_INT);
    CHECK(received[2] == 3 && received[3] == 1);
    MPI_Unpack(packed, position, &bytes, &last, 1, MPI_INT, MPI_COMM_WORLD);
    CHECK(last == 1 && bytes == position);
}

static void writes_external32_as_the_standard_defines_it(void) {
    unsigned char packed[20];
    const unsigned char expected[20] = {0xff, 0xff, 0xff, 0xfe, 0x3f, 0xff, 0x80};
    long integer = -2;
    long double real = 1.5L;
    MPI_Aint position = 0, bytes;
    MPI_Pack_external_size("external32", 5, MPI_LONG, &bytes);
    CHECK_EQUAL(bytes, sizeof packed);
    MPI_Pack_external("external32", &integer, 1, MPI_LONG, packed, bytes, &position);
    MPI_Pack_external("external32", &real, 1, MPI_LONG_DOUBLE, packed, bytes, &position);
    CHECK(memcmp(packed, expected, sizeof packed) == 0);
    real = integer = position = 0;
    MPI_Unpack_external("external32", packed, bytes, &position, &integer, 1, MPI_LONG);
    MPI_Unpack_external("external32", packed, bytes, &position, &real, 1, MPI_LONG_DOUBLE);
    CHECK(integer == -2 && real == 1.5L);
}

static void converts_a_deeply_nested_struct(void) {
    enum { DEPTH = 100000 };
    static struct {
        short first;
        char second;
    } data[DEPTH + 1], copy[DEPTH + 1];
    static unsigned char packed[3 * (DEPTH + 1)];
    MPI_Datatype type;
    MPI_Type_contiguous(0, MPI_CHAR, &type);
    for (int i = 0; i <= DEPTH; i++) {
        MPI_Datatype inner = type;
        MPI_Aint place = i * (MPI_Aint)sizeof *data;
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, place, place + 2},
                               (MPI_Datatype[]){inner, MPI_SHORT, MPI_CHAR}, &type);
        MPI_Type_free(&inner);
        data[i].first = (short)i;
        data[i].second = (char)(i % 101);
    }
    MPI_Type_commit(&type);
    MPI_Aint position = 0;
    MPI_Pack_external("external32", data, 1, type, packed, sizeof packed, &position);
    CHECK(position == sizeof packed && packed[3 * DEPTH + 1] == DEPTH % 256);
    position = 0;
    MPI_Unpack_external("external32", packed, sizeof packed, &position, copy, 1, type);
    for (int i = 0; i <= DEPTH; i++)
        CHECK(copy[i].first == data[i].first && copy[i].second == data[i].second);
    MPI_Type_free(&type);
}

int main(void) {
    test_start();
    RUN(transposes_with_resized_columns);
    RUN(moves_a_subarray_into_a_cyclic_share_after_both_are_freed);
    RUN(sends_absolute_addresses_and_counts_a_partial_element);
    RUN(receives_packed_data_with_a_type);
    RUN(writes_external32_as_the_standard_defines_it);
    RUN(converts_a_deeply_nested_struct);
    return test_finish();
}
