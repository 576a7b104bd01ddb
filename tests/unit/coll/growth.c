/* What a rank keeps for the job, for groups and for a communicator's collectives does not grow with
 * the job. Duties for files go round the hosts. */
#include "base/memory.h"
#include "coll/team.h"
#include "layout.h"
#include "unit/unit.h"

#include <malloc.h>
#include <stdlib.h>

enum { PER_HOST = 128, HOSTS = 8192, RANKS = PER_HOST * HOSTS };

static size_t heap_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void join(int ranks, int hosts, bool cyclic) {
    int *host_of = must_allocate((size_t)ranks, sizeof *host_of, "hosts");
    const char **names = (const char **)must_allocate((size_t)hosts, sizeof *names, "hosts");
    for (int rank = 0; rank < ranks; rank++)
        host_of[rank] = cyclic ? rank % hosts : rank / (ranks / hosts);
    for (int host = 0; host < hosts; host++) names[host] = "host";
    job = (struct job){.id = 1, .rank = 3, .size = ranks, .host_processors = PER_HOST};
    assert_int_equal(set_layout(hosts, names, host_of), 0);
    free(host_of);
    free((void *)names);
}

static struct comm comm_of(int first, int stride, int size) {
    struct group *group;
    assert_int_equal(group_of_range(process_of(job.id, first), stride, size, NULL, &group), 0);
    return (struct comm){
        .rank = group->rank, .size = size, .group = group, .collective.roster = &group->roster};
}

static void release(struct comm *comm) {
    comm->release_coll(comm);
    group_free(comm->group);
}

TEST(a_million_ranks_take_a_few_pages) {
    join(RANKS, HOSTS, false);
    assert_null(job.placement.table);
    for (int stride = 1; stride <= 2 * PER_HOST; stride *= 4) {
        size_t before = heap_in_use();
        struct comm comm = comm_of(3, stride, (RANKS - 3) / stride);
        assert_non_null(coll_state_of(&comm));
        assert_in_range(heap_in_use() - before, 0, 32 << 10);
        assert_int_equal(coll_host_count(&comm), stride > PER_HOST ? comm.size : HOSTS);
        release(&comm);
    }
}

TEST(duties_go_round_the_hosts) {
    enum { FEW_HOSTS = 6, FEW_RANKS = 8 * FEW_HOSTS };
    for (int cyclic = 0; cyclic < 2; cyclic++) {
        join(FEW_RANKS, FEW_HOSTS, cyclic);
        struct comm comm = comm_of(0, 1, FEW_RANKS);
        assert_non_null(coll_state_of(&comm));
        for (int count = 1; count <= FEW_RANKS; count++) {
            int on_host[FEW_HOSTS] = {0}, on_rank[FEW_RANKS] = {0};
            for (int duty = 0; duty < count; duty++) {
                int rank = coll_spread_rank(&comm, count, duty);
                assert_int_equal(on_rank[rank]++, 0);
                assert_in_range(++on_host[boot_host_of(rank)], 1,
                                (count + FEW_HOSTS - 1) / FEW_HOSTS);
            }
        }
        release(&comm);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_million_ranks_take_a_few_pages),
                                       cmocka_unit_test(duties_go_round_the_hosts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
