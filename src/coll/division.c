#include "coll/division.h"

size_t division_start(const struct division *division, int part) {
    if (division->starts) return division->starts[part];
    size_t units = division->bytes / division->unit;
    int section = part / division->per_section;
    size_t start = share_before(units, division->sections, section);
    size_t length = share_before(units, division->sections, section + 1) - start;
    return (start + share_before(length, division->per_section, part % division->per_section)) *
           division->unit;
}

struct buffer division_slice(const struct division *division, struct buffer vector, int part,
                             int count) {
    size_t start = division_start(division, part);
    vector.bytes = division_start(division, part + count) - start;
    return buffer_moved(vector, (int64_t)start);
}

static int counted_holder(const struct division *division, int part) {
    return division->number + part;
}

struct division division_whole(const struct coll_state *state, size_t bytes, int rank) {
    return (struct division){.bytes = bytes,
                             .unit = 1,
                             .sections = 1,
                             .per_section = 1,
                             .own = rank == state->all.me ? 0 : -1,
                             .holder = counted_holder,
                             .number = rank};
}

struct division division_by_rank(struct collective *collective, const struct coll_state *state,
                                 const struct blocks *blocks) {
    int ranks = state->all.size;
    struct division division = division_whole(state, blocks_bytes(blocks, ranks), 0);
    division.sections = ranks;
    division.own = state->all.me;
    size_t *starts =
        blocks->each ? collective_memory(collective, ((size_t)ranks + 1) * sizeof *starts) : NULL;
    for (int rank = 0; starts && rank <= ranks; rank++)
        starts[rank] = rank ? starts[rank - 1] + blocks->each[rank - 1].bytes : 0;
    division.starts = starts;
    return division;
}

/* What this rank's part has in common with each part of another division. */
struct overlaps {
    int count;
    struct overlap {
        int rank;
        struct buffer data;
    } * each;
};

/* The first part that ends after this byte. */
static int part_after(const struct division *division, size_t offset) {
    int low = 0, high = division->sections * division->per_section - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (division_start(division, middle + 1) > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct overlaps find_overlaps(struct collective *collective, const struct division *own,
                                     struct buffer data, const struct division *other) {
    size_t start = own->own < 0 ? 0 : division_start(own, own->own);
    size_t end = own->own < 0 ? 0 : division_start(own, own->own + 1);
    if (start == end) return (struct overlaps){0};
    int first = part_after(other, start), last = part_after(other, end - 1);
    struct overlaps found = {
        .each = collective_memory(collective, (size_t)(last - first + 1) * sizeof *found.each)};
    for (int part = first; found.each && part <= last; part++) {
        size_t from = max_size(start, division_start(other, part));
        data.bytes = min_size(end, division_start(other, part + 1)) - from;
        if (data.bytes)
            found.each[found.count++] = (struct overlap){
                other->holder(other, part), buffer_moved(data, (int64_t)(from - start))};
    }
    return found;
}

struct move {
    struct overlaps leaving, arriving;
};

static enum step move_overlaps(struct collective *collective, const struct stage *stage) {
    const struct move *move = stage->detail;
    struct buffer kept = {0}, room = {0};
    for (int index = 0; index < move->arriving.count; index++) {
        const struct overlap *overlap = &move->arriving.each[index];
        if (overlap->rank == stage->team->me)
            room = overlap->data;
        else
            stage_receive(collective, stage, overlap->data, overlap->rank);
    }
    for (int index = 0; index < move->leaving.count; index++) {
        const struct overlap *overlap = &move->leaving.each[index];
        if (overlap->rank == stage->team->me)
            kept = overlap->data;
        else
            stage_send(collective, stage, overlap->data, overlap->rank);
    }
    block_copy(collective, room, kept);
    return STEP_DONE;
}

void plan_move(struct collective *collective, const struct coll_state *state,
               const struct division *from, struct buffer held, const struct division *to,
               struct buffer room) {
    struct move *move = collective_memory(collective, sizeof *move);
    if (collective->error) return;
    *move = (struct move){find_overlaps(collective, from, held, to),
                          find_overlaps(collective, to, room, from)};
    stage_add(collective, move_overlaps, &state->all, 0, one_block(held), one_block(room))->detail =
        move;
}
