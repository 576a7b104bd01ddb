/* Lays small blocks out host after host, so that one message carries a whole host's. */
#include "coll/plan.h"

struct host_packing plan_host_packing(struct collective *collective, const struct coll_state *state,
                                      const struct blocks *blocks) {
    int ranks = state->all.size, hosts = state->leaders.size;
    struct buffer all = plan_temporary(collective, blocks_bytes(blocks, ranks));
    struct buffer *by_rank =
        collective_memory(collective, (size_t)(ranks + hosts + state->host.size) * sizeof *by_rank);
    if (!all.base || !by_rank) return (struct host_packing){0};
    struct buffer *by_host = by_rank + ranks, *this_host = by_host + hosts;

    char *next = all.base;
    for (int host = 0; host < hosts; host++) {
        char *start = next;
        for (int place = state->host_starts[host]; place < state->host_starts[host + 1]; place++) {
            int rank = state->by_host[place];
            by_rank[rank] = buffer_of_bytes(next, block_at(blocks, rank).bytes);
            next += by_rank[rank].bytes;
        }
        by_host[host] = buffer_of_bytes(start, (size_t)(next - start));
    }
    for (int member = 0; member < state->host.size; member++)
        this_host[member] = by_rank[state->host.ranks[member]];
    return (struct host_packing){.all = all,
                                 .by_rank = {.each = by_rank, .count = ranks},
                                 .by_host = {.each = by_host, .count = hosts},
                                 .this_host = {.each = this_host, .count = state->host.size}};
}
