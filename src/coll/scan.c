/* MPI_Scan and MPI_Exscan. */
#include "coll/fold.h"
#include "coll/plan.h"

/* After round r, a member's running total covers itself and the 2^(r+1) - 1 members below it. An
 * exclusive scan keeps a second total, without its own operand. */
static enum step scan(struct collective *collective, const struct stage *stage, bool exclusive) {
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

static enum step scan_inclusive(struct collective *collective, const struct stage *stage) {
    return scan(collective, stage, false);
}

static enum step scan_exclusive(struct collective *collective, const struct stage *stage) {
    return scan(collective, stage, true);
}

static int run(algorithm *way, const void *send, void *recv, int64_t count, struct datatype *type,
               struct op *op, struct comm *comm, struct coll_form form) {
    int error = comm_require_intra(comm);
    if (error) return error;
    struct collective_frame frame;
    struct collective *collective = collective_begin(&frame, COLL_SCAN, comm, form);
    if (plan_check_buffers(collective, send, recv) && plan_check_op(collective, op, type)) {
        bool gets_result = way == scan_inclusive || comm->rank > 0;
        struct buffer room = buffer_of(recv, gets_result ? count : 0, type);
        struct buffer mine =
            plan_packed(collective, buffer_of(send == COLL_IN_PLACE ? recv : send, count, type));
        struct buffer result = plan_packed_room(collective, room);
        stage_add(collective, way, &collective->state->all, EVERY_MEMBER, one_block(mine),
                  one_block(result));
        plan_unpack(collective, room, result);
    }
    return collective_run(collective);
}

int coll_scan(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
              struct comm *comm, struct coll_form form) {
    return run(scan_inclusive, send, recv, count, type, op, comm, form);
}

int coll_exscan(const void *send, void *recv, int64_t count, struct datatype *type, struct op *op,
                struct comm *comm, struct coll_form form) {
    return run(scan_exclusive, send, recv, count, type, op, comm, form);
}
