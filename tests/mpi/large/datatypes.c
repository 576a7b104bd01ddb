/* Datatypes whose counts and displacements need more than 32 bits, and packing beyond 4 GiB. */
/* test: ranks=1 needs=4.0 */
#include "counts.h"

#define MANY (FOUR_BILLION + 3)

static MPI_Datatype type;

/* In shorts. The last three numbers are about the data alone. */
static void check_and_free(MPI_Count lb, MPI_Count extent, MPI_Count first, MPI_Count span,
                           MPI_Count elements) {
    MPI_Count start, bytes;
    MPI_Type_get_extent_c(type, &start, &bytes);
    CHECK_EQUAL(start, 2 * lb);
    CHECK_EQUAL(bytes, 2 * extent);
    MPI_Type_get_true_extent_c(type, &start, &bytes);
    CHECK_EQUAL(start, 2 * first);
    CHECK_EQUAL(bytes, 2 * span);
    MPI_Type_size_c(type, &bytes);
    CHECK_EQUAL(bytes, 2 * elements);
    MPI_Type_free(&type);
}

static void two_long_blocks_far_apart(void) {
    MPI_Count lengths[] = {MANY, MANY}, starts[] = {MANY, 3 * MANY}, bytes[] = {2 * MANY, 6 * MANY};
    MPI_Type_vector_c(2, MANY, 2 * MANY, MPI_SHORT, &type);
    check_and_free(0, 3 * MANY, 0, 3 * MANY, 2 * MANY);
    MPI_Type_indexed_c(2, lengths, starts, MPI_SHORT, &type);
    check_and_free(MANY, 3 * MANY, MANY, 3 * MANY, 2 * MANY);
    MPI_Type_create_hindexed_c(2, lengths, bytes, MPI_SHORT, &type);
    check_and_free(MANY, 3 * MANY, MANY, 3 * MANY, 2 * MANY);
    MPI_Type_create_indexed_block_c(2, MANY, starts, MPI_SHORT, &type);
    check_and_free(MANY, 3 * MANY, MANY, 3 * MANY, 2 * MANY);
    MPI_Type_create_hindexed_block_c(2, MANY, bytes, MPI_SHORT, &type);
    check_and_free(MANY, 3 * MANY, MANY, 3 * MANY, 2 * MANY);
    MPI_Type_create_struct_c(2, lengths, bytes, (MPI_Datatype[]){MPI_SHORT, MPI_SHORT}, &type);
    check_and_free(MANY, 3 * MANY, MANY, 3 * MANY, 2 * MANY);
}

static void parts_of_a_long_array(void) {
    MPI_Count whole = 3 * MANY, part = MANY;
    MPI_Type_contiguous_c(MANY, MPI_SHORT, &type);
    check_and_free(0, MANY, 0, MANY, MANY);
    MPI_Type_create_resized_c(MPI_SHORT, -2 * MANY, 4 * MANY, &type);
    check_and_free(-MANY, 2 * MANY, 0, 1, 1);
    MPI_Type_create_subarray_c(1, &whole, &part, &part, MPI_ORDER_C, MPI_SHORT, &type);
    check_and_free(0, whole, MANY, MANY, MANY);
    MPI_Type_create_darray_c(3, 2, 1, &whole, (int[]){MPI_DISTRIBUTE_BLOCK},
                             (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){3}, MPI_ORDER_C, MPI_SHORT,
                             &type);
    check_and_free(0, whole, 2 * MANY, MANY, MANY);
}

static void packs_at_a_far_position(void) {
    int out[COUNT] = {5, 6}, in[COUNT];
    unsigned char packed[sizeof out];
    void *start = (void *)((uintptr_t)packed - MANY);
    MPI_Count end = MANY + (MPI_Count)sizeof packed, written = MANY, read = MANY, bytes;
    WIDE(MPI_Pack_c(out, count, MPI_INT, start, end, &written, MPI_COMM_WORLD));
    WIDE(MPI_Unpack_c(start, end, &read, in, count, MPI_INT, MPI_COMM_WORLD));
    CHECK(written == end && read == end && !memcmp(packed, out, sizeof out));
    take_block(in, 5);
    written = read = MANY;
    WIDE(MPI_Pack_external_c("external32", out, count, MPI_INT, start, end, &written));
    WIDE(MPI_Unpack_external_c("external32", start, end, &read, in, count, MPI_INT));
    CHECK(written == end && read == end && !memcmp(packed, "\0\0\0\5\0\0\0\6", sizeof packed));
    take_block(in, 5);
    MPI_Pack_size_c(MANY, MPI_LONG, MPI_COMM_WORLD, &bytes);
    CHECK_EQUAL(bytes, MANY * sizeof(long));
    MPI_Pack_external_size_c("external32", MANY, MPI_LONG, &bytes);
    CHECK_EQUAL(bytes, MANY * 4);
}

static void addresses_add_and_subtract(void) {
    MPI_Aint address;
    MPI_Get_address(&type, &address);
    CHECK_EQUAL(MPI_Aint_add(address, MANY), (uintptr_t)&type + MANY);
    CHECK_EQUAL(MPI_Aint_diff(address, address + MANY), -MANY);
}

int main(void) {
    start_returning_errors();
    RUN(two_long_blocks_far_apart);
    RUN(parts_of_a_long_array);
    RUN(packs_at_a_far_position);
    RUN(addresses_add_and_subtract);
    return test_finish();
}
