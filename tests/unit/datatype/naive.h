/* Random nested datatypes, each beside its type map written out entry by entry. */
#pragma once

#include "base/constants.h"
#include "datatype/construct.h"
#include "unit/unit.h"

#include <string.h>

enum { MAX_ENTRIES = 3000, MAX_BLOCKS = 12, MAX_DIMENSIONS = 3 };

/* An entry's type is a basic one or a bound's marker. */
struct entry {
    int64_t displacement;
    struct datatype *type;
};

struct model {
    struct datatype *type;
    struct entry *entries;
    size_t count, capacity;
};

static uint64_t seed;

static inline int64_t between(int low, int high) {
    return low + random_below(&seed, high - low + 1);
}

static inline void add_entry(struct model *model, int64_t displacement, struct datatype *type) {
    if (model->count == model->capacity) {
        model->capacity = 4 * model->capacity + 4;
        struct entry *grown = realloc(model->entries, model->capacity * sizeof *grown);
        if (!grown) abort();
        model->entries = grown;
    }
    model->entries[model->count++] = (struct entry){displacement, type};
}

static inline void add_copies(struct model *model, const struct model *old, int64_t displacement,
                              int64_t copies) {
    for (int64_t copy = 0; copy < copies; copy++)
        for (size_t i = 0; i < old->count; i++)
            add_entry(model, displacement + copy * old->type->extent + old->entries[i].displacement,
                      old->entries[i].type);
}

static inline void set_bounds(struct model *model, int64_t lb, int64_t extent) {
    size_t kept = 0;
    for (size_t i = 0; i < model->count; i++)
        if (model->entries[i].type->size) model->entries[kept++] = model->entries[i];
    model->count = kept;
    add_entry(model, lb, DATATYPE(LB));
    add_entry(model, lb + extent, DATATYPE(UB));
}

static inline void model_free(struct model *model) {
    if (!model->type->permanent) type_free(model->type);
    free(model->entries);
}

static inline struct model random_predefined(void) {
    static struct datatype *const choices[] = {
        DATATYPE(CHAR),   DATATYPE(SHORT),     DATATYPE(INT),        DATATYPE(INT),
        DATATYPE(DOUBLE), DATATYPE(COMPLEX16), DATATYPE(DOUBLE_INT), DATATYPE(SHORT_INT)};
    struct model model = {.type = choices[random_below(&seed, COUNT_OF(choices))]};
    if (model.type == DATATYPE(DOUBLE_INT)) {
        add_entry(&model, 0, DATATYPE(DOUBLE));
        add_entry(&model, 8, DATATYPE(INT));
    } else if (model.type == DATATYPE(SHORT_INT)) {
        add_entry(&model, 0, DATATYPE(SHORT));
        add_entry(&model, 4, DATATYPE(INT));
    } else {
        add_entry(&model, 0, model.type);
    }
    return model;
}

static inline int64_t random_length(void) {
    return between(0, 15) ? between(1, 3) : between(0, 1) * between(1, 20);
}

static inline void make_vector(struct model *model, const struct model *old) {
    int64_t count = between(0, 3) ? random_length() : between(8, 70), length = random_length();
    bool in_bytes = between(0, 1);
    int64_t stride = in_bytes ? between(-100, 200) : between(-5, 6);
    assert_false(type_create_vector(in_bytes ? SL_COMBINER_HVECTOR : SL_COMBINER_VECTOR, count,
                                    length, stride, old->type, &model->type, between(0, 1)));
    for (int64_t i = 0; i < count; i++)
        add_copies(model, old, i * stride * (in_bytes ? 1 : old->type->extent), length);
}

static inline void make_indexed(struct model *model, const struct model *old) {
    int64_t count = between(0, MAX_BLOCKS), lengths[MAX_BLOCKS], places[MAX_BLOCKS];
    int64_t length = random_length(), step = between(-4, 8), start = between(-9, 9);
    bool in_bytes = between(0, 1), one_length = between(0, 1), regular = !between(0, 2);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = one_length ? length : random_length();
        places[i] = (regular ? start + i * step : between(-20, 30)) * (in_bytes ? 6 : 1);
        add_copies(model, old, places[i] * (in_bytes ? 1 : old->type->extent), lengths[i]);
    }
    int combiner = in_bytes ? SL_COMBINER_HINDEXED : SL_COMBINER_INDEXED;
    if (one_length) combiner = in_bytes ? SL_COMBINER_HINDEXED_BLOCK : SL_COMBINER_INDEXED_BLOCK;
    assert_false(type_create_list(combiner, count, one_length ? &length : lengths, places,
                                  &old->type, &model->type, false));
}

static struct model random_model(int depth);

static inline void make_struct(struct model *model, const struct model *old, int depth) {
    int64_t count = between(0, 5), lengths[5], places[5], next = between(-8, 8);
    struct model members[5];
    struct datatype *types[5];
    for (int64_t i = 0; i < count; i++) {
        members[i] = random_model((int)between(0, depth - 1));
        const struct model *member = between(0, 2) ? &members[i] : old;
        types[i] = member->type;
        lengths[i] = random_length();
        places[i] = between(0, 3) ? next : between(-300, 300);
        next = places[i] + lengths[i] * types[i]->extent + 4 * between(0, 1);
        add_copies(model, member, places[i], lengths[i]);
    }
    assert_false(
        type_create_list(SL_COMBINER_STRUCT, count, lengths, places, types, &model->type, false));
    while (count--) model_free(&members[count]);
}

/* Subarrays and darrays both keep the cells whose every coordinate is selected. */
static inline void make_array(struct model *model, const struct model *old) {
    int dimensions = (int)between(1, MAX_DIMENSIONS), ranks = 1, rank = 0;
    int order = between(0, 1) ? SL_ORDER_C : SL_ORDER_FORTRAN;
    int kinds[MAX_DIMENSIONS], arguments[MAX_DIMENSIONS], processes[MAX_DIMENSIONS];
    int64_t sizes[MAX_DIMENSIONS], subsizes[MAX_DIMENSIONS], starts[MAX_DIMENSIONS], cells = 1;
    bool distributed = between(0, 1), selected[MAX_DIMENSIONS][8];
    for (int i = 0; i < dimensions; i++) {
        cells *= sizes[i] = between(1, 8);
        subsizes[i] = between(1, (int)sizes[i]);
        starts[i] = between(0, (int)(sizes[i] - subsizes[i]));
        kinds[i] = (int)between(SL_DISTRIBUTE_NONE, SL_DISTRIBUTE_CYCLIC);
        processes[i] = kinds[i] == SL_DISTRIBUTE_NONE ? 1 : (int)between(1, 3);
        bool cyclic = kinds[i] == SL_DISTRIBUTE_CYCLIC, by_default = between(0, 1);
        int64_t block = cyclic ? 1 : (sizes[i] + processes[i] - 1) / processes[i];
        if (!by_default) block += between(0, 2);
        arguments[i] = by_default ? SL_DISTRIBUTE_DFLT_DARG : (int)block;
        int coordinate = random_below(&seed, processes[i]);
        rank = rank * processes[i] + coordinate;
        ranks *= processes[i];
        for (int64_t at = 0; at < sizes[i]; at++)
            selected[i][at] = distributed ? at / block % processes[i] == coordinate
                                          : at >= starts[i] && at < starts[i] + subsizes[i];
    }
    for (int64_t cell = 0; cell < cells; cell++) {
        bool kept = true;
        for (int64_t step = 0, rest = cell; step < dimensions; step++) {
            int64_t i = order == SL_ORDER_C ? dimensions - 1 - step : step;
            kept &= selected[i][rest % sizes[i]];
            rest /= sizes[i];
        }
        add_copies(model, old, cell * old->type->extent, kept);
    }
    set_bounds(model, 0, cells * old->type->extent);
    if (distributed)
        assert_false(type_create_darray(ranks, rank, dimensions, sizes, kinds, arguments, processes,
                                        order, old->type, &model->type, false,
                                        SL_DISTRIBUTE_DFLT_DARG));
    else
        assert_false(type_create_subarray(dimensions, sizes, subsizes, starts, order, old->type,
                                          &model->type, false));
}

static struct model random_model(int depth) {
    if (!depth) return random_predefined();
    struct model old = random_model(depth - 1), model = {0};
    int64_t count = random_length(), lb = between(-16, 16), extent = between(-20, 90);
    switch (between(0, 9)) {
    case 0:
        assert_false(type_contiguous(count, old.type, &model.type, false));
        add_copies(&model, &old, 0, count);
        break;
    case 1:
        assert_false(type_create_resized(old.type, lb, extent, &model.type, false));
        add_copies(&model, &old, 0, 1);
        set_bounds(&model, lb, extent);
        break;
    case 2:
        assert_false(type_dup(old.type, &model.type));
        add_copies(&model, &old, 0, 1);
        break;
    case 3 ... 4: make_vector(&model, &old); break;
    case 5 ... 6: make_indexed(&model, &old); break;
    case 7 ... 8: make_struct(&model, &old, depth); break;
    default: make_array(&model, &old);
    }
    bool small = model.count <= MAX_ENTRIES && model.type->true_extent < 100000 &&
                 llabs(model.type->extent) < 100000;
    model_free(small ? &old : &model);
    return small ? model : old;
}
