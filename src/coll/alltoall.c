/* MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. */
#include "coll/passes.h"
#include "coll/plan.h"
#include "coll/select.h"

/* Copies the blocks whose index has this bit into a run, or back out of it. Returns its length. */
static size_t shuffle(char *blocks, char *run, int count, size_t bytes, int bit, bool into_run) {
    size_t length = 0;
    for (int index = bit; index < count; index = (index + 1) | bit) {
        char *block = blocks + (size_t)index * bytes;
        memcpy(into_run ? run + length : block, into_run ? block : run + length, bytes);
        length += bytes;
    }
    return length;
}

/* Block i of the workspace has i places to go, and covers one binary digit of that per round. */
static enum step alltoall_bruck(struct collective *collective, const struct stage *stage) {
    int size = stage->team->size, me = stage->team->me;
    size_t bytes = stage->to.first.bytes, total = bytes * (size_t)size;
    char *blocks = stage_workspace(collective, 2 * total);
    if (!blocks) return STEP_DONE;
    char *leaving = blocks + total, *arriving = leaving + total / 2;

    int bit = 1 << collective->at.round++;
    if (bit > 1) shuffle(blocks, arriving, size, bytes, bit / 2, false);
    for (int index = 0; bit == 1 && index < size; index++)
        block_copy(collective, buffer_of_bytes(blocks + (size_t)index * bytes, bytes),
                   block_at(&stage->from, (me + index) % size));
    if (bit < size) {
        size_t length = shuffle(blocks, leaving, size, bytes, bit, true);
        stage_receive(collective, stage, buffer_of_bytes(arriving, length),
                      (me + size - bit) % size);
        stage_send(collective, stage, buffer_of_bytes(leaving, length), (me + bit) % size);
        return STEP_AGAIN;
    }
    for (int index = 0; index < size; index++)
        block_copy(collective, block_at(&stage->to, (me + size - index) % size),
                   buffer_of_bytes(blocks + (size_t)index * bytes, bytes));
    return STEP_DONE;
}

/* In place, with room for a piece of a block: in round r, members whose numbers add up to r swap.
 * A message cannot start in the middle of a datatype, so such pieces land in the workspace. */
static enum step alltoall_swapping(struct collective *collective, const struct stage *stage) {
    enum { SWAP, UNPACK };
    struct cursor *at = &collective->at;
    int size = stage->team->size, me = stage->team->me;
    if (at->round == size) return STEP_DONE;
    for (int member = 0; !at->round && !at->offset && member < size; member++)
        at->total = max_size(at->total, block_at(&stage->to, member).bytes);
    char *leaving = stage_workspace(collective, min_size(at->total, 2 * (size_t)PASS_BYTES));
    if (!leaving) return STEP_DONE;

    int partner = (at->round + size - me) % size;
    struct buffer block = block_at(&stage->to, partner), piece = buffer_moved(block, at->offset);
    piece.bytes = buffer_share(&block, at->offset, PASS_BYTES);
    bool staged = block.type && at->offset;
    if (staged) piece = buffer_of_bytes(leaving + PASS_BYTES, piece.bytes);
    if (at->phase == UNPACK) {
        buffer_write(&block, at->offset, piece.base, piece.bytes);
    } else if (partner != me) {
        buffer_read(&block, at->offset, leaving, piece.bytes);
        stage_receive(collective, stage, piece, partner);
        stage_send(collective, stage, buffer_of_bytes(leaving, piece.bytes), partner);
    }
    at->phase = staged && at->phase == SWAP ? UNPACK : SWAP;
    if (at->phase == SWAP) at->offset += PASS_BYTES;
    if (at->offset >= block.bytes || partner == me)
        *at = (struct cursor){.round = at->round + 1, .total = at->total};
    return STEP_AGAIN;
}

static ALWAYS_INLINE void plan_alltoall(struct collective *collective,
                                        const struct coll_blocks *send,
                                        const struct coll_blocks *recv) {
    const struct team *team = &collective->state->all;
    bool in_place = send->base == COLL_IN_PLACE;
    struct blocks to = blocks_of(collective, recv, team->size);
    struct blocks from = in_place ? to : blocks_of(collective, send, team->size);
    algorithm *way = in_place ? alltoall_swapping : exchange_with_all;
    if (!to.each && !team->remote && coll_prefers(ALLTOALL_BRUCK, team->size, from.first.bytes))
        way = alltoall_bruck;
    struct stage *stage = stage_add(collective, way, team, EVERY_MEMBER, from, to);
    if (!to.each || !in_place) stage_offer_node(stage, to.each ? node_alltoallv : node_alltoall);
}

int coll_alltoall(const struct coll_blocks *send, const struct coll_blocks *recv, struct comm *comm,
                  struct coll_form form) {
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_ALLTOALL, comm, form);
    if (plan_check_buffers(collective, send->base, recv->base))
        plan_alltoall(collective, send, recv);
    return collective_run(collective);
}

int coll_alltoall_bytes(const void *send, void *recv, size_t bytes_each, struct comm *comm,
                        struct coll_form form) {
    return coll_alltoall(EQUAL_BLOCKS(send, bytes_each, DATATYPE(BYTE)),
                         EQUAL_BLOCKS(recv, bytes_each, DATATYPE(BYTE)), comm, form);
}
