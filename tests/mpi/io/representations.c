/* Files in external32 and in a representation of the program's own. */
/* test: ranks=1,3 */
#include "files.h"

static void external32_scales_a_filetype_to_stored_sizes(void) {
    MPI_File file = open_file("portable", TEMPORARY);
    MPI_Datatype column;
    MPI_Aint extent;
    MPI_Status status;
    unsigned char stored[100];
    long read[3] = {0};
    MPI_Type_create_subarray(2, (int[]){2, size}, (int[]){2, 1}, (int[]){0, rank}, MPI_ORDER_C,
                             MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, 0, MPI_LONG, column, "external32", MPI_INFO_NULL);
    MPI_File_get_type_extent(file, column, &extent);
    CHECK_EQUAL(extent, 2 * size * 4);
    MPI_File_write_all(file, (long[]){rank, -1}, 2, MPI_LONG, &status);
    CHECK_EQUAL(count_of(&status, MPI_LONG), 2);
    CHECK_EQUAL(read_plainly("portable", stored, sizeof stored), extent);
    for (int i = 0; i < extent; i++)
        CHECK_EQUAL(stored[i], i >= 4 * size ? 0xff : i % 4 == 3 ? i / 4 : 0);
    MPI_File_read_at_all(file, 0, read, 3, MPI_LONG, &status);
    CHECK(count_of(&status, MPI_LONG) == 2 && read[0] == rank && read[1] == -1 && read[2] == 0);
    MPI_Type_free(&column);
    MPI_File_close(&file);
}

static void external32_reads_part_of_a_pair(void) {
    MPI_File file = open_file("pairs", TEMPORARY);
    struct {
        long value;
        int index;
    } written[2] = {{-5, 6}, {7, 8}}, read[2] = {{0}};
    MPI_Status status;
    int elements;
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    if (rank == 0) MPI_File_write(file, written, 2, MPI_LONG_INT, MPI_STATUS_IGNORE);
    MPI_File_set_size(file, 14);
    MPI_File_read_at(file, 0, read, 2, MPI_LONG_INT, &status);
    MPI_Get_elements(&status, MPI_LONG_INT, &elements);
    CHECK(elements == 3 && read[0].value == -5 && read[0].index == 6 && read[1].value == 7 &&
          read[1].index == 0);
    MPI_File_close(&file);
}

/* Stores an int as one decimal digit. */
static int digit_extent(MPI_Datatype type, MPI_Aint *extent, void *zero) {
    *extent = 1;
    return type == MPI_INT && zero ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int write_digits(void *memory, MPI_Datatype type, int count, void *stored,
                        MPI_Offset position, void *zero) {
    for (int i = 0; i < count; i++) {
        int value = ((int *)memory)[position + i];
        if (type != MPI_INT || value > 9) return MPI_ERR_ARG;
        ((char *)stored)[i] = (char)(*(char *)zero + value);
    }
    return MPI_SUCCESS;
}

static int read_digits(void *memory, MPI_Datatype type, int count, void *stored,
                       MPI_Offset position, void *zero) {
    for (int i = 0; i < count; i++)
        ((int *)memory)[position + i] = ((char *)stored)[i] - *(char *)zero;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void a_registered_representation_converts_both_ways(void) {
    CHECK_CLASS(MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, "0"),
                MPI_SUCCESS);
    CHECK_CLASS(MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, "0"),
                MPI_ERR_DUP_DATAREP);
    MPI_File file = open_file("digits", TEMPORARY);
    MPI_Status status;
    char text[16] = "";
    int read[3];
    interleave(file, MPI_INT, 1, "digits");
    MPI_File_write_all(file, (int[]){rank, 9}, 2, MPI_INT, MPI_STATUS_IGNORE);
    read_plainly("digits", text, sizeof text - 1);
    CHECK(strcmp(text, size == 1 ? "09" : "012999") == 0);
    MPI_File_read_at(file, 0, read, 3, MPI_INT, &status);
    CHECK(count_of(&status, MPI_INT) == 2 && read[0] == rank && read[1] == 9);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_write_all(file, &(int){rank ? 1 : 10}, 1, MPI_INT, MPI_STATUS_IGNORE),
                rank ? MPI_SUCCESS : MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_File_write(file, &(double){0}, 1, MPI_DOUBLE, MPI_STATUS_IGNORE),
                MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "roman", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_File_close(&file);
}

static void external32_takes_any_value_but_0_for_true(void) {
    int logicals[3];
    MPI_Unpack_external("external32", (unsigned char[12]){[0] = 0xff, [6] = 1}, 12, &(MPI_Aint){0},
                        logicals, 3, MPI_LOGICAL);
    CHECK(logicals[0] == 1 && logicals[1] == 1 && logicals[2] == 0);
}

int main(void) {
    test_start();
    enter_directory();
    RUN(external32_scales_a_filetype_to_stored_sizes);
    RUN(external32_reads_part_of_a_pair);
    RUN(a_registered_representation_converts_both_ways);
    RUN(external32_takes_any_value_but_0_for_true);
    leave_directory();
    return test_finish();
}
