/* MPI_Scan and MPI_Exscan. */
#include "coll/fold.h"
#include "coll/node/channel.h"
#include "coll/passes.h"
#include "coll/plan.h"

/* After round r, a member's running total covers itself and the 2^(r+1) - 1 members below it. An
 * exclusive scan keeps a second total, without its own operand. */
static enum step scan_doubling(struct collective *collective, const struct stage *stage) {
    bool exclusive = collective->exclusive;
    int size = stage->team->size, me = stage->team->me;
    size_t bytes = stage->from.first.bytes, room = round_up(bytes, CACHE_LINE);
    char *arriving = stage_workspace(collective, exclusive ? 2 * room : room);
    if (!arriving) return STEP_DONE;
    char *result = stage->to.first.base, *total = exclusive ? arriving + room : result;

    int distance = 1 << collective->at.round++;
    if (distance == 1) {
        block_copy(collective, buffer_of_bytes(total, bytes), stage->from.first);
    } else if (me >= distance / 2) {
        fold(collective, (const char *[]){arriving, total}, 2, total, bytes);
        if (exclusive)
            fold(collective, (const char *[]){arriving, result}, distance == 2 ? 1 : 2, result,
                 bytes);
    }
    if (distance >= size) return STEP_DONE;
    if (me >= distance)
        stage_receive(collective, stage, buffer_of_bytes(arriving, bytes), me - distance);
    if (me < size - distance)
        stage_send(collective, stage, buffer_of_bytes(total, bytes), me + distance);
    return STEP_AGAIN;
}

/* Each member adds its operand to the total of those below, and passes that up. It is the least
 * work in all, and so the fastest way for ranks that share processors. */
static enum step scan_chain(struct collective *collective, const struct stage *stage) {
    bool exclusive = collective->exclusive;
    int me = stage->team->me;
    bool is_last = me == stage->team->size - 1;
    struct buffer total = stage->from.first;
    size_t room = round_up(total.bytes, CACHE_LINE);
    char *arriving = stage_workspace(collective, exclusive ? 2 * room : room);
    if (!arriving) return STEP_DONE;
    struct buffer below = buffer_of_bytes(arriving, total.bytes);
    if (me > 0 && collective->at.round++ == 0) {
        stage_receive(collective, stage, below, me - 1);
        return STEP_AGAIN;
    }
    if (me > 0 && !(exclusive && is_last)) {
        total.base = exclusive ? arriving + room : stage->to.first.base;
        fold(collective, (const char *[]){arriving, stage->from.first.base}, 2, total.base,
             total.bytes);
    }
    if (!is_last) stage_send(collective, stage, total, me + 1);
    if (me > 0 || !exclusive) block_copy(collective, stage->to.first, exclusive ? below : total);
    return STEP_DONE;
}

/* The choice sets the order of combining, so the length of the vector has no say in it. */
enum { MOST_FOR_CHAIN = 16 };

static ALWAYS_INLINE void plan_scan(struct collective *collective, struct buffer data,
                                    struct buffer room) {
    const struct team *team = &collective->state->all;
    bool chain =
        team->size == 2 ||
        (team->shares_memory && (team->size <= MOST_FOR_CHAIN || collective->channel->crowded));
    struct buffer mine = plan_packed(collective, data);
    struct buffer result = plan_packed_room(collective, room);
    struct stage *stage = stage_add(collective, chain ? scan_chain : scan_doubling, team,
                                    EVERY_MEMBER, one_block(mine), one_block(result));
    if (chain && collective->reducer.unit <= NODE_UNIT_MAX) stage_offer_node(stage, node_scan);
    plan_unpack(collective, room, result);
}

int coll_scan(enum scan_kind kind, const void *send, void *recv, int64_t count,
              struct datatype *type, struct op *op, struct comm *comm, struct coll_form form) {
    int error = comm_require_intra(comm);
    if (error) return error;
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_SCAN, comm, form);
    if (plan_check_buffers(collective, send, recv) && plan_check_op(collective, op, type) &&
        (send != COLL_IN_PLACE || plan_check_room(collective, buffer_of(recv, count, type)))) {
        collective->exclusive = kind == SCAN_EXCLUSIVE;
        const void *own = send == COLL_IN_PLACE ? recv : send;
        int64_t due = collective->exclusive && comm->rank == 0 ? 0 : count;
        plan_alike(collective, plan_scan, needs_passes(count, type), buffer_of(own, count, type),
                   buffer_of(recv, due, type));
    }
    return collective_run(collective);
}
