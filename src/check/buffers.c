/* Buffers: that they are large enough, and that nothing else touches one in flight. */
#include "check/checked.h"

#include "check/interpose.h"
#include "datatype/contents.h"

/* They bound the work for one buffer whose type has gaps. */
enum { MOST_BLOCKS = 1024, MOST_RIVALS = 16 };

static struct interval_node *in_flight[USES];

struct elements operand_block(const struct operand *operand, int index) {
    const struct coll_blocks *blocks = &operand->blocks;
    return (struct elements){blocks->types ? blocks->types[index] : blocks->type,
                             blocks->counts ? blocks->counts[index] : blocks->count};
}

/* A type with displacements in bytes may reach from one variable to another. */
static bool stays_in_one_array(const struct datatype *type) {
    for (; type->contents && type->contents->type_count; type = type->contents->types[0]) {
        int made = type->contents->combiner;
        if (made != SL_COMBINER_CONTIGUOUS && made != SL_COMBINER_VECTOR &&
            made != SL_COMBINER_SUBARRAY && made != SL_COMBINER_DUP)
            return false;
    }
    return true;
}

static void check_size(const struct site *site, const char *name, const void *base, size_t bytes) {
    size_t room = allocation_shortfall((uintptr_t)base, bytes);
    if (room < bytes)
        mistake(site, NULL, SL_ERR_BUFFER,
                "a buffer is smaller than the call says\n  %s needs %zu bytes in %s, which has %zu",
                site->text, bytes, name, room);
}

void check_memory(struct checked *checked, const void *base, int64_t bytes) {
    if (base && bytes > 0) check_size(checked->site, "base", base, (size_t)bytes);
}

void check_operand(struct checked *checked, const char *name, enum use use,
                   const struct coll_blocks *blocks, int count, const int *peers) {
    struct operand *operand = &checked->operands[use];
    *operand = (struct operand){*blocks, count};
    if (interposed_in_callback()) return; /* It may have been handed a buffer in flight. */
    bool joined = blocks->shape == BLOCKS_EQUAL && !peers;
    for (int i = 0; i < (joined ? 1 : count); i++) {
        struct elements data = operand_block(operand, i);
        struct span span;
        if (joined) data.count *= count;
        if (!data.count || !data.type->size || (peers && peers[i] == SL_PROC_NULL) ||
            datatype_span(data.type, data.count, &span))
            continue;
        int64_t offset = blocks->displacements         ? blocks->displacements[i]
                         : blocks->shape == BLOCKS_ONE ? 0
                                                       : i * data.count;
        int64_t base = (intptr_t)blocks->base + offset * (blocks->types ? 1 : data.type->extent);
        struct interval hull = {base + span.offset, base + span.offset + span.bytes};
        /* Displacements may lead to other variables too. */
        int64_t start = blocks->displacements ? base : (intptr_t)blocks->base;
        if (hull.end > start && stays_in_one_array(data.type))
            check_size(checked->site, name, (void *)start, (size_t)(hull.end - start));
        struct flight *flight = must_allocate(1, sizeof *flight, "buffers in flight");
        *flight = (struct flight){.node.interval = hull,
                                  .of_window = LIST_INIT(flight->of_window),
                                  .site = checked->site,
                                  .name = name,
                                  .base = (char *)base,
                                  .count = data.count,
                                  .type = data.type,
                                  .use = use};
        object_retain_shared(&data.type->object);
        list_append(&checked->flights, &flight->of_call);
    }
}

struct owned {
    struct interval interval;
    const struct flight *flight;
};

static bool differ_in_owner(const void *one, const void *other) {
    return ((const struct owned *)one)->flight != ((const struct owned *)other)->flight;
}

/* With no `other`, whether it overlaps itself. */
static bool overlap(const struct flight *one, const struct flight *other) {
    if (one->type->dense && (!other || other->type->dense)) return other;
    struct bytes list = {0};
    const struct flight *both[] = {one, other};
    for (size_t i = 0; i < 2 && both[i]; i++)
        intervals_list(&list, &(struct owned){.flight = both[i]}, sizeof(struct owned),
                       (i + 1) * MOST_BLOCKS, (intptr_t)both[i]->base, both[i]->count,
                       both[i]->type);
    const void *found[2];
    bool any = intervals_clash(&list, sizeof(struct owned), other ? differ_in_owner : NULL, found);
    bytes_free(&list);
    return any;
}

static const char *verb_of(const struct flight *flight) {
    return flight->use == USE_WRITE ? "writes" : "reads";
}

static void find_rivals(const struct flight *flight, enum use use) {
    struct interval_node *found[MOST_RIVALS];
    size_t count = intervals_find(in_flight[use], flight->node.interval, found, MOST_RIVALS);
    for (size_t i = 0; i < count; i++) {
        const struct flight *other = (struct flight *)found[i];
        if (!overlap(flight, other)) continue;
        mistake(flight->site, NULL, SL_ERR_BUFFER,
                "buffers overlap while in flight\n  %s %s %s at %p\n  %s still %s %s at %p",
                flight->site->text, verb_of(flight), flight->name, flight->base, other->site->text,
                verb_of(other), other->name, other->base);
        return;
    }
}

void flights_take_off(struct checked *checked) {
    LIST_FOR_EACH_ITEM (struct flight, flight, &checked->flights, of_call) {
        if (flight->flying) continue;
        if (flight->use == USE_WRITE && overlap(flight, NULL))
            mistake(flight->site, NULL, SL_ERR_TYPE,
                    "a datatype to receive into has entries that overlap\n  %s writes %s with it",
                    flight->site->text, flight->name);
        find_rivals(flight, USE_WRITE);
        if (flight->use == USE_WRITE) find_rivals(flight, USE_READ);
        interval_insert(&in_flight[flight->use], &flight->node);
        flight->flying = true;
    }
}

/* Each step is a bijection, so a change to one word always shows. */
static uint64_t checksum_of(const struct flight *flight) {
    struct buffer data = buffer_of(flight->base, flight->count, flight->type);
    uint64_t sum = 0, words[1024];
    for (size_t done = 0, bytes; (bytes = buffer_share(&data, done, sizeof words)); done += bytes) {
        size_t count = (bytes + sizeof sum - 1) / sizeof sum;
        words[count - 1] = 0;
        buffer_read(&data, done, words, bytes);
        for (size_t i = 0; i < count; i++)
            sum = ((sum << 5 | sum >> 59) ^ words[i]) * 0x9e3779b97f4a7c15U;
    }
    return sum;
}

void flights_sum(struct checked *checked) {
    LIST_FOR_EACH_ITEM (struct flight, flight, &checked->flights, of_call) {
        if (!flight->flying || flight->summed || flight->use == USE_WRITE) continue;
        flight->checksum = checksum_of(flight);
        flight->summed = true;
    }
}

void flight_land(struct flight *flight, bool verify) {
    if (verify && flight->summed && flight->checksum != checksum_of(flight))
        mistake(flight->site, NULL, SL_ERR_BUFFER,
                "a buffer was changed while in flight\n  %s began to read %s at %p\n  %s completed "
                "that, and found other data there",
                flight->site->text, flight->name, flight->base, interposed_site()->text);
    if (flight->flying) interval_remove(&in_flight[flight->use], &flight->node);
    list_remove(&flight->of_window);
    flight->flying = flight->summed = false;
}

void flight_free(struct flight *flight) {
    flight_land(flight, false);
    list_remove(&flight->of_call);
    object_release_shared(&flight->type->object);
    free(flight);
}
