/* Ranks see each other's bytes, sizes and names, also if each has caches of its own.
 * tools/io/nfs.sh runs this on NFS. Blocks meet inside pages, where a cache loses data. */
/* test: ranks=3 */
#include "files.h"

enum { BLOCK = 1000, ROUNDS = 4 };

static char block[BLOCK];

static char *filled(int letter) {
    return memset(block, letter, BLOCK);
}

static MPI_Offset place_of(int round, int owner) {
    return (MPI_Offset)(round * size + owner) * BLOCK;
}

/* The letter that fills a block. */
static char letter_at(MPI_File file, MPI_Offset place) {
    MPI_Status status;
    MPI_File_read_at(file, place, filled('?'), BLOCK, MPI_CHAR, &status);
    CHECK_EQUAL(count_of(&status, MPI_CHAR), BLOCK);
    CHECK(memcmp(block, block + 1, BLOCK - 1) == 0);
    return *block;
}

static void check_blocks(MPI_File file, int first_letter) {
    for (int i = 0; i < ROUNDS * size; i++)
        CHECK_EQUAL(letter_at(file, place_of(0, i)), first_letter + i % size);
}

static void sync_barrier_sync(MPI_File file) {
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

static MPI_Offset size_of(MPI_File file) {
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    return bytes;
}

static void write_blocks(MPI_File file, int first_letter) {
    MPI_Request request;
    filled(first_letter + rank);
    MPI_File_write_at(file, place_of(0, rank), block, BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, place_of(1, rank), block, BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, place_of(2, rank), block, BLOCK, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, place_of(3, rank), block, BLOCK, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void blocks_survive_in_one_handle_or_in_many(void) {
    for (int apart = 0; apart < 2; apart++) {
        MPI_File file;
        MPI_File_open(apart ? MPI_COMM_SELF : MPI_COMM_WORLD, "blocks",
                      MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
        write_blocks(file, 'a');
        MPI_File_close(&file);
        MPI_Barrier(MPI_COMM_WORLD);
        file = open_file("blocks", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
        check_blocks(file, 'a');
        MPI_File_close(&file);
    }
}

static void syncing_shows_new_bytes_to_every_handle(void) {
    MPI_File file = open_file("synced", CREATE), reader = open_file("synced", MPI_MODE_RDONLY);
    for (int letter = 'a'; letter < 'd'; letter++) {
        write_blocks(file, letter);
        sync_barrier_sync(file);
        MPI_File_sync(reader);
        check_blocks(reader, letter);
        check_blocks(file, letter);
        sync_barrier_sync(file);
    }
    MPI_File_close(&reader);
    MPI_File_close(&file);
    if (rank == 0) CHECK_CLASS(MPI_File_delete("synced", MPI_INFO_NULL), MPI_SUCCESS);
}

/* A handle always sees its own writes, whichever rank carried them to the file. */
static void aggregated_and_own_accesses_mix(void) {
    enum { COUNT = 40 };
    MPI_File file = open_file("mixed", TEMPORARY);
    int out[COUNT], in[COUNT];
    set_hint(file, "cb_nodes", "1");
    interleave(file, MPI_INT, sizeof(int), "native");
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < COUNT; i++) out[i] = (round * COUNT + i) * size + rank;
        (round % 2 ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, out, COUNT, MPI_INT,
                                                                MPI_STATUS_IGNORE);
        (round % 2 ? MPI_File_read_at : MPI_File_read_at_all)(file, 0, in, COUNT, MPI_INT,
                                                              MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, sizeof in) == 0);
    }
    MPI_File_close(&file);
}

static void the_shared_pointer_loses_no_block(void) {
    MPI_File file = open_file("shared", TEMPORARY);
    int mine = 0;
    filled('a' + rank);
    for (int round = 0; round < ROUNDS; round++)
        MPI_File_write_ordered(file, block, BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    for (int round = 0; round < ROUNDS; round++)
        MPI_File_write_shared(file, block, BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    sync_barrier_sync(file);
    check_blocks(file, 'a');
    for (int i = 0; i < ROUNDS * size; i++)
        mine += letter_at(file, place_of(ROUNDS, i)) == 'a' + rank;
    CHECK_EQUAL(mine, ROUNDS);
    MPI_File_close(&file);
}

static void atomic_accesses_are_whole_and_need_no_sync(void) {
    MPI_File file = open_file("atomic", TEMPORARY);
    MPI_File_set_atomicity(file, true);
    write_blocks(file, 'a');
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(size_of(file), place_of(ROUNDS, 0));
    check_blocks(file, 'a');
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Offset across_pages = 4096 - BLOCK / 2;
        MPI_File_write_at(file, across_pages, filled('A' + rank), BLOCK, MPI_CHAR,
                          MPI_STATUS_IGNORE);
        CHECK(letter_at(file, across_pages) < 'a');
    }
    MPI_File_close(&file);
}

/* The last rank extends the file past the size that rank 0 has seen. */
static void extend(MPI_File file, MPI_Offset place) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1)
        MPI_File_write_at(file, place, filled('z'), BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void sizes_are_current(void) {
    MPI_File file = open_file("sizes", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_Offset position;
    extend(file, 0);
    MPI_File_set_size(file, 0);
    CHECK_EQUAL(size_of(file), 0);
    extend(file, 4000);
    MPI_File_preallocate(file, 9000);
    CHECK_EQUAL(size_of(file), 9000);
    extend(file, 9000);
    CHECK_EQUAL(size_of(file), 9000 + BLOCK);
    extend(file, 20000);
    MPI_File_close(&file);
    file = open_file("sizes", MPI_MODE_RDWR | MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_get_position(file, &position);
    CHECK(position == 20000 + BLOCK && letter_at(file, 0) == 0 && letter_at(file, 4000) == 'z');
    MPI_File_close(&file);
}

/* As a program does that keeps its last checkpoint. */
static void names_are_current(void) {
    CHECK(access("saved", F_OK) && access("older", F_OK));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) CHECK(mkdir("saved", 0755) == 0);
    for (int letter = 'a'; letter < 'c'; letter++) {
        if (rank == 0 && letter > 'a') CHECK(rename("saved/state", "older") == 0);
        MPI_File file = open_file("saved/state", CREATE);
        write_blocks(file, letter);
        MPI_File_close(&file);
    }
    MPI_File file = open_file("saved/state", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
    check_blocks(file, 'b');
    MPI_File_close(&file);
    if (rank == size - 1) CHECK_CLASS(MPI_File_delete("older", MPI_INFO_NULL), MPI_SUCCESS);
    if (rank == 0) CHECK(rmdir("saved") == 0);
}

int main(void) {
    test_start();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    enter_directory();
    RUN(blocks_survive_in_one_handle_or_in_many);
    RUN(syncing_shows_new_bytes_to_every_handle);
    RUN(aggregated_and_own_accesses_mix);
    RUN(the_shared_pointer_loses_no_block);
    RUN(atomic_accesses_are_whole_and_need_no_sync);
    RUN(sizes_are_current);
    RUN(names_are_current);
    leave_directory();
    return test_finish();
}
