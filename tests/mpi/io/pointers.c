/* The individual and shared file pointers, and what a file reports about itself. */
/* test: ranks=1,4 */
#include "files.h"

static MPI_Offset position_of(MPI_File file, bool shared) {
    MPI_Offset offset;
    (shared ? MPI_File_get_position_shared : MPI_File_get_position)(file, &offset);
    return offset;
}

static void the_individual_pointer_counts_etypes_of_the_view(void) {
    MPI_File file = open_file("individual", TEMPORARY);
    MPI_Offset place;
    interleave(file, MPI_INT, sizeof(int), "native");
    MPI_File_write(file, (int[]){1, 2, 3}, 3, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQUAL(position_of(file, false), 3);
    MPI_File_seek(file, -1, MPI_SEEK_CUR);
    MPI_File_get_byte_offset(file, position_of(file, false), &place);
    CHECK_EQUAL(place, (2 * size + rank) * sizeof(int));
    MPI_File_set_size(file, (size + 1) * (MPI_Offset)sizeof(int));
    MPI_File_seek(file, 0, MPI_SEEK_END);
    CHECK_EQUAL(position_of(file, false), rank == 0 ? 2 : 1);
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL);
}

static void shared_writes_never_collide(void) {
    enum { EACH = 20 };
    MPI_File file = open_file("log", TEMPORARY);
    MPI_Request request;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int i = 0; i < EACH; i += 2) {
        MPI_File_write_shared(file, &(int){rank * EACH + i}, 1, MPI_INT, MPI_STATUS_IGNORE);
        int next = rank * EACH + i + 1;
        MPI_File_iwrite_shared(file, &next, 1, MPI_INT, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_File_seek_shared(file, -EACH * size, MPI_SEEK_END);
    int *seen = test_allocate((size_t)size * EACH, sizeof *seen), values[EACH];
    MPI_File_read_shared(file, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_shared(file, values + 1, EACH - 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < EACH; i++) seen[values[i]]++;
    MPI_Allreduce(MPI_IN_PLACE, seen, size * EACH, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < size * EACH; i++) CHECK_EQUAL(seen[i], 1);
    CHECK_EQUAL(position_of(file, true), size * EACH);
    free(seen);
    MPI_File_close(&file);
}

static void the_shared_pointer_moves_while_rank_0_is_outside_mpi(void) {
    MPI_File file = open_file("busy", TEMPORARY);
    struct stat status = {0};
    MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_write_shared(file, "y", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    while (rank == 0 && status.st_size < 2 * size) {
        usleep(1000);
        CHECK(stat("busy", &status) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(position_of(file, true), 2 * size);
    MPI_File_close(&file);
}

static void ordered_calls_follow_rank_order_and_append(void) {
    char text[64], mine[8];
    memset(mine, 'a' + rank, sizeof mine);
    MPI_File file = open_file("ordered", CREATE);
    MPI_File_write_ordered(file, mine, rank, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    file = open_file("ordered", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    CHECK_EQUAL(position_of(file, false), size * (size - 1) / 2);
    MPI_File_write_ordered_begin(file, mine, 1, MPI_CHAR);
    MPI_File_write_ordered_end(file, mine, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    text[read_plainly("ordered", text, sizeof text - 1)] = '\0';
    CHECK(strcmp(text, size == 1 ? "a" : "bccdddabcd") == 0);

    file = open_file("ordered", MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_read_ordered(file, text, rank, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(memcmp(text, mine, (size_t)rank) == 0);
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
    MPI_File_read_ordered_begin(file, text, 1, MPI_CHAR);
    MPI_File_read_ordered_end(file, text, MPI_STATUS_IGNORE);
    CHECK_EQUAL(text[0], mine[0]);
    MPI_File_close(&file);
}

static void reports_its_view_mode_group_size_and_hints(void) {
    MPI_File file = open_file("ufs:described", TEMPORARY);
    MPI_Datatype etype, filetype;
    MPI_Offset displacement, bytes;
    MPI_Aint extent;
    MPI_Group group;
    MPI_Info info;
    char text[MPI_MAX_DATAREP_STRING];
    int number;
    interleave(file, MPI_SHORT, sizeof(short), "internal");
    MPI_File_get_view(file, &displacement, &etype, &filetype, text);
    MPI_File_get_type_extent(file, filetype, &extent);
    CHECK(displacement == 2 * rank && etype == MPI_SHORT && extent == 2 * size &&
          strcmp(text, "internal") == 0);
    MPI_Type_free(&filetype);
    MPI_File_get_amode(file, &number);
    CHECK_EQUAL(number, TEMPORARY);
    MPI_File_get_group(file, &group);
    MPI_Group_rank(group, &number);
    CHECK_EQUAL(number, rank);
    MPI_Group_free(&group);
    MPI_File_preallocate(file, 5000);
    MPI_File_preallocate(file, 10);
    MPI_File_sync(file);
    MPI_File_get_size(file, &bytes);
    CHECK(bytes == 5000 && access("described", F_OK) == 0);
    set_hint(file, "cb_buffer_size", "8192");
    set_hint(file, "cb_buffer_size", "12x");
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "cb_buffer_size", sizeof text - 1, text, &number);
    CHECK(number && strcmp(text, "8192") == 0);
    MPI_Info_get(info, "file_perm", sizeof text - 1, text, &number);
    CHECK(number && strcmp(text, "0666") == 0);
    MPI_Info_free(&info);
    CHECK(chdir("..") == 0);
    MPI_File_close(&file);
    CHECK(chdir(directory) == 0 && access("described", F_OK) != 0);
}

int main(void) {
    test_start();
    enter_directory();
    RUN(the_individual_pointer_counts_etypes_of_the_view);
    RUN(shared_writes_never_collide);
    RUN(the_shared_pointer_moves_while_rank_0_is_outside_mpi);
    RUN(ordered_calls_follow_rank_order_and_append);
    RUN(reports_its_view_mode_group_size_and_hints);
    leave_directory();
    return test_finish();
}
