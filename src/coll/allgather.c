/* MPI_Allgather and MPI_Allgatherv. */
#include "coll/plan.h"
#include "coll/select.h"

/* Packed bytes in the blocks of `count` members from this one up, going round at the end. */
static size_t bytes_from_me(const struct stage *stage, int count) {
    if (!stage->to.each) return blocks_bytes(&stage->to, count);
    size_t bytes = 0;
    for (int index = 0; index < count; index++)
        bytes += stage->to.each[(stage->team->me + index) % stage->team->size].bytes;
    return bytes;
}

/* Bruck's: the workspace holds the blocks from this member's up, and doubles in each round. */
enum step allgather_doubling(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me;
    char *packed = stage_workspace(collective, bytes_from_me(stage, size));
    if (!packed) return STEP_DONE;
    int held = 1 << collective->at.round++;
    if (held == 1)
        block_copy(collective, buffer_of_bytes(packed, bytes_from_me(stage, 1)), stage->from.first);
    if (held < size) {
        int wanted = held < size - held ? held : size - held;
        size_t end = bytes_from_me(stage, held);
        stage_receive(collective, stage,
                      buffer_of_bytes(packed + end, bytes_from_me(stage, held + wanted) - end),
                      (me + held) % size);
        stage_send(collective, stage, buffer_of_bytes(packed, bytes_from_me(stage, wanted)),
                   (me + size - held) % size);
        return STEP_AGAIN;
    }
    for (int index = 0; index < size; index++) {
        struct buffer block = block_at(&stage->to, (me + index) % size);
        buffer_write(&block, 0, packed, block.bytes);
        packed += block.bytes;
    }
    return STEP_DONE;
}

enum step allgather_ring(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me, round = collective->at.round++;
    if (round == 0) block_copy(collective, block_at(&stage->to, me), stage->from.first);
    if (round == size - 1) return STEP_DONE;
    stage_receive(collective, stage, block_at(&stage->to, (me + size - round - 1) % size),
                  (me + size - 1) % size);
    stage_send(collective, stage, block_at(&stage->to, (me + size - round) % size),
               (me + 1) % size);
    return STEP_AGAIN;
}

static ALWAYS_INLINE void plan_team_allgather(struct collective *collective,
                                              const struct team *team, struct buffer mine,
                                              struct blocks all, size_t bytes) {
    algorithm *way =
        coll_prefers(ALLGATHER_RING, team->size, bytes) ? allgather_ring : allgather_doubling;
    stage_offer_node(stage_add(collective, way, team, EVERY_MEMBER, one_block(mine), all),
                     node_allgather);
}

static NOINLINE void plan_by_host(struct collective *collective, struct buffer mine,
                                  struct blocks all) {
    const struct coll_state *state = collective->state;
    struct host_packing packing = plan_host_packing(collective, state, &all);
    bool leads = state->host.me == 0;
    stage_add(collective, leads ? receive_from_all : send_to_root, &state->host, 0, one_block(mine),
              packing.this_host);
    if (leads)
        plan_team_allgather(collective, &state->leaders,
                            block_at(&packing.by_host, state->leaders.me), packing.by_host,
                            packing.all.bytes);
    plan_team_bcast(collective, &state->host, packing.all, 0);
    stage_add(collective, copy_each, &state->all, 0, packing.by_rank, all);
}

static ALWAYS_INLINE void plan_allgather(struct collective *collective,
                                         const struct coll_blocks *send,
                                         const struct coll_blocks *recv) {
    const struct coll_state *state = collective->state;
    struct blocks all = blocks_of(collective, recv, state->all.size);
    struct buffer mine = send->base == COLL_IN_PLACE
                             ? block_at(&all, state->all.me)
                             : buffer_of(send->base, send->count, send->type);
    size_t bytes = blocks_bytes(&all, state->all.size);
    if (state->local)
        stage_add(collective, exchange_with_all, &state->all, EVERY_MEMBER, one_block(mine), all);
    else if (state->layered && coll_prefers(ALLGATHER_BY_HOST, state->all.size, bytes))
        plan_by_host(collective, mine, all);
    else
        plan_team_allgather(collective, &state->all, mine, all, bytes);
}

int coll_allgather(const struct coll_blocks *send, const struct coll_blocks *recv,
                   struct comm *comm, struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_ALLGATHER, comm, form);
    if (plan_check_buffers(collective, send->base, recv->base))
        plan_allgather(collective, send, recv);
    return collective_run(collective);
}

int coll_allgather_bytes(const void *mine, void *all, size_t bytes_each, struct comm *comm,
                         struct coll_form form) {
    return coll_allgather(ONE_BLOCK(mine, bytes_each, DATATYPE(BYTE)),
                          EQUAL_BLOCKS(all, bytes_each, DATATYPE(BYTE)), comm, form);
}
