/* Blocks and windows share the kernel's mappings, in their owner and in its peers. */
/* test: ranks=1,3 skip=budget,hosts */
#include "mpi/check.h"

#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FEW_MAPPINGS = 100 };

static int count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, maps);) count += !!strstr(line, "sluice-memory");
    fclose(maps);
    return count;
}

static void blocks_outnumber_the_mappings(void) {
    enum { BLOCKS = 70000 };
    static void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) MPI_Alloc_mem(16 << 10, MPI_INFO_NULL, &blocks[i]);
    for (int half = 0; half < 2; half++) {
        CHECK(count_mappings() > 0 && count_mappings() < FEW_MAPPINGS);
        for (int i = half; i < BLOCKS; i += 2) MPI_Free_mem(blocks[i]);
    }
    CHECK_EQUAL(count_mappings(), 0);
}

static void blocks_are_aligned_and_apart(void) {
    enum { SLOTS = 200, STEPS = 1500 };
    static struct {
        char *start;
        size_t bytes;
    } live[SLOTS];
    uint64_t seed = 7;
    MPI_Info info;
    MPI_Info_create(&info);
    for (int step = 0; step < STEPS + SLOTS; step++) {
        int slot = step < STEPS ? random_below(&seed, SLOTS) : step - STEPS;
        char **start = &live[slot].start, text[16];
        size_t *bytes = &live[slot].bytes;
        if (*start) {
            for (size_t at = 0; at < *bytes; at += 16 << 10) CHECK((*start)[at] == (char)slot);
            CHECK((*start)[*bytes - 1] == (char)slot);
            MPI_Free_mem(*start);
            *start = NULL;
        } else if (step < STEPS) {
            int alignment = 64 << random_below(&seed, 18);
            *bytes = (16 << 10) + (size_t)random_below(&seed, 2 << random_below(&seed, 22));
            snprintf(text, sizeof text, "%d", alignment);
            MPI_Info_set(info, "mpi_minimum_memory_alignment", text);
            MPI_Alloc_mem((MPI_Aint)*bytes, info, start);
            CHECK_EQUAL((uintptr_t)*start % (uintptr_t)alignment, 0);
            for (size_t at = 0; at < *bytes; at += 16 << 10) (*start)[at] = (char)slot;
            (*start)[*bytes - 1] = (char)slot;
        }
    }
    MPI_Info_free(&info);
    CHECK_EQUAL(count_mappings(), 0);
}

static void windows_share_their_peers_mappings(void) {
    enum { WINDOWS = 700 };
    static MPI_Win windows[WINDOWS];
    static int *bases[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_allocate(size * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                         &bases[i], &windows[i]);
        MPI_Win_fence(0, windows[i]);
        for (int target = 0; target < size; target++)
            MPI_Put(&i, 1, MPI_INT, target, rank, 1, MPI_INT, windows[i]);
        MPI_Win_fence(0, windows[i]);
    }
    CHECK(count_mappings() < FEW_MAPPINGS);
    for (int half = 0; half < 2; half++)
        for (int i = half; i < WINDOWS; i += 2) {
            for (int origin = 0; origin < size; origin++) CHECK_EQUAL(bases[i][origin], i);
            MPI_Win_free(&windows[i]);
        }
    CHECK_EQUAL(count_mappings(), 0);
}

static void a_child_cannot_change_its_parents_blocks(void) {
    int *written, *freed, status;
    MPI_Alloc_mem(64 << 10, MPI_INFO_NULL, &written);
    MPI_Alloc_mem(64 << 10, MPI_INFO_NULL, &freed);
    *written = *freed = 1;
    pid_t child = fork();
    if (!child) {
        *written += *freed;
        MPI_Free_mem(freed);
        _exit(*written);
    }
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 2);
    CHECK(*written == 1 && *freed == 1);
    MPI_Free_mem(written);
    MPI_Free_mem(freed);
}

static void a_child_has_a_copy_of_small_blocks(void) {
    int *block, status, changed[2];
    MPI_Alloc_mem(sizeof(int), MPI_INFO_NULL, &block);
    *block = 1;
    CHECK(!pipe(changed));
    pid_t child = fork();
    if (!child) _exit(read(changed[0], &status, 1) == 1 ? (*block)++ : 0);
    *block = 7;
    CHECK_EQUAL(write(changed[1], "", 1), 1);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 1 && *block == 7);
    MPI_Free_mem(block);
}

int main(void) {
    test_start();
    RUN(blocks_outnumber_the_mappings);
    RUN(blocks_are_aligned_and_apart);
    RUN(a_child_cannot_change_its_parents_blocks);
    RUN(windows_share_their_peers_mappings);
    RUN(a_child_has_a_copy_of_small_blocks); /* Their one mapping stays. */
    return test_finish();
}
