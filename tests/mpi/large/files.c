/* The large-count file calls, on a sparse file past 4 GiB. */
/* test: ranks=1 needs=4.0 */
#include "mpi/io/files.h"
#include "counts.h"

#define IGNORE MPI_STATUS_IGNORE

static MPI_File file;
static MPI_Request request;
static int out[COUNT], in[COUNT];

/* Gives the next write new data, and puts both pointers at `offset`. */
static void prepare(MPI_Offset offset, bool writing) {
    for (int i = 0; writing && i < COUNT; i++) out[i] = out[COUNT - 1] + 1 + i;
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    MPI_File_seek_shared(file, offset, MPI_SEEK_SET);
}

/* Writes, and reads that back. Each `_end` finishes the call before it. */
#define ROUND_TRIP(write, write_end, read, read_end)                                    \
    (prepare(FOUR_BILLION, true), WIDE(write), write_end, prepare(FOUR_BILLION, false), \
     WIDE(read), read_end, take_block(in, out[0]))
#define NOW(way, ...)                                                                      \
    ROUND_TRIP(MPI_File_write##way##_c(__VA_ARGS__, out, count, MPI_INT, IGNORE), (void)0, \
               MPI_File_read##way##_c(__VA_ARGS__, in, count, MPI_INT, IGNORE), (void)0)
#define LATER(way, ...)                                                                        \
    ROUND_TRIP(                                                                                \
        MPI_File_iwrite##way##_c(__VA_ARGS__, out, count, MPI_INT, &request), await(&request), \
        MPI_File_iread##way##_c(__VA_ARGS__, in, count, MPI_INT, &request), await(&request))
#define SPLIT(way, ...)                                                         \
    ROUND_TRIP(MPI_File_write##way##_begin_c(__VA_ARGS__, out, count, MPI_INT), \
               MPI_File_write##way##_end(file, out, IGNORE),                    \
               MPI_File_read##way##_begin_c(__VA_ARGS__, in, count, MPI_INT),   \
               MPI_File_read##way##_end(file, in, IGNORE))

static void reads_back_what_each_call_wrote(void) {
    MPI_Offset bytes;
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    NOW(, file);
    NOW(_all, file);
    NOW(_shared, file);
    NOW(_ordered, file);
    NOW(_at, file, FOUR_BILLION);
    NOW(_at_all, file, FOUR_BILLION);
    LATER(, file);
    LATER(_all, file);
    LATER(_shared, file);
    LATER(_at, file, FOUR_BILLION);
    LATER(_at_all, file, FOUR_BILLION);
    SPLIT(_all, file);
    SPLIT(_ordered, file);
    SPLIT(_at_all, file, FOUR_BILLION);
    MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, FOUR_BILLION + sizeof out);
}

/* Stores an int in one byte. */
static int byte_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)state;
    *extent = 1;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *memory, MPI_Datatype type, MPI_Count length, void *stored,
                  MPI_Offset position, void *state) {
    (void)type, (void)state;
    for (MPI_Count i = 0; i < length; i++)
        ((char *)stored)[i] = (char)((int *)memory)[position + i];
    return MPI_SUCCESS;
}

static int widen(void *memory, MPI_Datatype type, MPI_Count length, void *stored,
                 MPI_Offset position, void *state) {
    (void)type, (void)state;
    for (MPI_Count i = 0; i < length; i++)
        ((int *)memory)[position + i] = ((unsigned char *)stored)[i];
    return MPI_SUCCESS;
}

static void a_representation_converts_with_wide_counts(void) {
    MPI_Datatype row;
    MPI_Count extent;
    MPI_Offset bytes;
    CHECK_CLASS(MPI_Register_datarep_c("bytes", widen, narrow, byte_extent, NULL), MPI_SUCCESS);
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "bytes", MPI_INFO_NULL);
    NOW(, file);
    MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, FOUR_BILLION + COUNT);
    MPI_Type_contiguous_c(FOUR_BILLION + 3, MPI_INT, &row);
    MPI_Type_commit(&row);
    MPI_File_get_type_extent_c(file, row, &extent);
    CHECK_EQUAL(extent, FOUR_BILLION + 3);
    MPI_Type_free(&row);
}

int main(void) {
    start_returning_errors();
    enter_directory();
    file = open_file("sparse", TEMPORARY);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    RUN(reads_back_what_each_call_wrote);
    RUN(a_representation_converts_with_wide_counts);
    MPI_File_close(&file);
    leave_directory();
    return test_finish();
}
