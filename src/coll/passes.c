#include "coll/passes.h"

#include "coll/node/channel.h"
#include "coll/plan.h"

void plan_passes(struct collective *collective, const struct passes *passes) {
    struct passes *kept = collective->passes = collective_memory(collective, sizeof *kept);
    if (!kept) return;
    *kept = *passes;
    /* Ranks whose counts make different numbers of passes find out in the first. */
    kept->step -= kept->total / kept->step % 64 * CACHE_LINE;
    size_t unit = collective->reducer.op ? collective->reducer.unit : 1;
    kept->step = max_size(kept->step / unit, 1) * unit;
    for (int number = 0; number < SHARING_TEAMS; number++)
        turn_init(&kept->turns[number], collective);
    kept->lasting = collective->memory;
}

static void plan_alike_pass(struct collective *collective, const struct passes *passes) {
    size_t offset = passes->offset;
    passes->each(collective,
                 pass_data(collective, offset, buffer_share(&passes->data, offset, passes->bytes)),
                 pass_room(collective, offset, buffer_share(&passes->room, offset, passes->bytes)));
}

void plan_alike_passes(struct collective *collective, planner *each, struct buffer data,
                       struct buffer room, size_t step) {
    plan_passes(collective, &(struct passes){.plan = plan_alike_pass,
                                             .data = data,
                                             .room = room,
                                             .total = max_size(data.bytes, room.bytes),
                                             .step = step,
                                             .each = each});
}

struct buffer pass_data(struct collective *collective, size_t offset, size_t bytes) {
    const struct buffer *data = &collective->passes->data;
    if (!data->type) return buffer_moved(buffer_of_bytes(data->base, bytes), (int64_t)offset);
    struct buffer packed = plan_temporary(collective, bytes);
    if (packed.base) buffer_read(data, offset, packed.base, bytes);
    return packed;
}

struct buffer pass_room(struct collective *collective, size_t offset, size_t bytes) {
    struct passes *passes = collective->passes;
    if (!passes->room.type)
        return buffer_moved(buffer_of_bytes(passes->room.base, bytes), (int64_t)offset);
    passes->staged_offset = offset;
    return passes->staged = plan_temporary(collective, bytes);
}

void pass_begin(struct collective *collective, size_t offset) {
    struct passes *passes = collective->passes;
    passes->offset = offset;
    passes->bytes = min_size(passes->step, passes->total - offset);
    passes->staged.bytes = 0;
    passes->plan(collective, passes);
    if (collective->error) collective->stage_count = 0;
    /* Only at the start is the order the same on every member. */
    unsigned asked = offset ? ~0U : 0;
    for (int index = 0; index < collective->stage_count; index++) {
        struct stage *stage = &collective->stages[index];
        turn_init(&stage->turn, collective);
        if (!stage->on_node) continue;
        struct turn *kept = &passes->turns[stage->team->number];
        kept->channel = stage->turn.channel;
        if (!(asked >> stage->team->number & 1)) channel_enqueue(kept);
        asked |= 1U << stage->team->number;
        if (turn_is_held(kept)) list_append(&kept->queue, &stage->turn.queue);
    }
}

bool passes_go_on(struct collective *collective) {
    struct passes *passes = collective->passes;
    if (!collective->error)
        buffer_write(&passes->room, passes->staged_offset, passes->staged.base,
                     passes->staged.bytes);
    collective->current = collective->stage_count = 0;
    collective_rewind(collective, passes->lasting);
    size_t next = passes->offset + passes->bytes;
    bool more = next < passes->total && !collective->error;
    if (more) pass_begin(collective, next);
    for (int number = 0; !more && number < SHARING_TEAMS; number++)
        if (turn_is_held(&passes->turns[number])) channel_dequeue(&passes->turns[number]);
    return more;
}
