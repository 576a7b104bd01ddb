#include "datatype/operands.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    CALL_BYTES = 64 << 10,
    WIDEST_ON_HEAP = 8 << 20,
    GRAIN = 64 << 10, /* A multiple of the page size. */
    ADDRESS_BITS = 47,
};

int64_t operands_per_call(const struct datatype *type) {
    return (int64_t)max_size(CALL_BYTES / max_size((size_t)llabs(type->extent), 1), 1);
}

static char *map_at(uintptr_t address, size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    char *start = mmap((void *)address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (address && (uintptr_t)start != address) { /* Some take the address as a hint. */
        munmap(start, bytes);
        return NULL;
    }
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return start;
}

static void unmap_from(struct bytes *mappings, size_t kept) {
    for (; mappings->length > kept; mappings->length -= sizeof(struct block)) {
        const struct block *last = (struct block *)(mappings->data + mappings->length) - 1;
        munmap((void *)last->displacement, last->bytes);
    }
}

static int by_displacement(const void *left, const void *right) {
    const struct block *a = left, *b = right;
    return (a->displacement > b->displacement) - (a->displacement < b->displacement);
}

/* The ranges that the data lies in, with a margin, in whole grains and in order. */
static size_t find_clusters(const struct datatype *type, int64_t count, struct bytes *list) {
    struct block block;
    size_t offset = 0, end = (size_t)(count * type->size);
    do {
        datatype_blocks(type, &offset, end, &block, 1);
        int64_t start = (block.displacement - GRAIN) & -GRAIN;
        size_t bytes = round_up((size_t)(block.displacement - start) + block.bytes + GRAIN, GRAIN);
        bytes_append(list, &(struct block){start, bytes}, sizeof block);
    } while (offset < end);
    struct block *blocks = (struct block *)list->data, *last = blocks;
    qsort(blocks, list->length / sizeof block, sizeof block, by_displacement);
    for (size_t i = 1; i < list->length / sizeof block; i++) {
        size_t distance = (size_t)(blocks[i].displacement - last->displacement);
        if (distance <= last->bytes + WIDEST_ON_HEAP)
            last->bytes = max_size(last->bytes, distance + blocks[i].bytes);
        else
            *++last = blocks[i];
    }
    return (size_t)(last - blocks) + 1;
}

/* Absolute addresses on the stack and in static data span nearly the whole address space. So only
 * the clusters are mapped, from the first power of two at which all of them find free room. */
static uintptr_t map_clusters(const struct datatype *type, int64_t count, struct bytes *mappings) {
    struct bytes list = {0};
    size_t clusters = find_clusters(type, count, &list), kept = mappings->length;
    const struct block *blocks = (struct block *)list.data;
    for (uintptr_t lowest = (uintptr_t)1 << (ADDRESS_BITS - 1); lowest >= GRAIN; lowest /= 2) {
        uintptr_t base = lowest - (uintptr_t)blocks[0].displacement;
        size_t done = 0;
        for (; done < clusters; done++) {
            char *start = map_at(base + (uintptr_t)blocks[done].displacement, blocks[done].bytes);
            if (!start) break;
            bytes_append(mappings, &(struct block){(int64_t)start, blocks[done].bytes},
                         sizeof *blocks);
        }
        if (done == clusters) {
            bytes_free(&list);
            return base;
        }
        unmap_from(mappings, kept);
    }
    fatal("out of address space for a reduction's operands, whose datatype spans %lld bytes; "
          "check `ulimit -v`",
          (long long)type->true_extent);
}

/* How far apart two operands may lie so that one fits in the other's gaps, as two columns of a
 * matrix do, with room for padding. 0 if they cannot. */
static size_t interleaving(const struct datatype *type, int64_t count) {
    struct layout layout = type->layout;
    if (layout.body || !layout_repeat_in_place(&layout, count, type->extent)) return 0;
    size_t distance = round_up(2 * (size_t)layout.unit, CACHE_LINE);
    return 2 * distance <= (size_t)llabs(layout.stride) ? distance : 0;
}

struct operands operands_make(const struct datatype *type, int64_t count) {
    struct span span;
    if (datatype_span(type, count, &span)) fatal("%s", error_detail());
    /* A function may assign whole structs, padding and all, so leave an extent on each side. */
    size_t margin = round_up(min_size((size_t)llabs(type->extent), WIDEST_ON_HEAP), CACHE_LINE) +
                    (size_t)span.offset % CACHE_LINE;
    size_t width = round_up((size_t)span.bytes + 2 * margin, CACHE_LINE), distance = width;
    struct operands operands = {0};
    char *start;
    if (span.bytes <= WIDEST_ON_HEAP) {
        start = operands.heap = must_allocate_bytes(2 * width, "a reduction's operands");
    } else {
        size_t close = interleaving(type, count);
        if (close) distance = close;
        start = map_at(0, distance + width);
        if (start)
            bytes_append(&operands.mappings, &(struct block){(int64_t)start, distance + width},
                         sizeof(struct block));
    }
    uintptr_t in = (uintptr_t)start + margin - (uintptr_t)span.offset;
    operands.in = (void *)(start ? in : map_clusters(type, count, &operands.mappings));
    operands.inout =
        (void *)(start ? in + distance : map_clusters(type, count, &operands.mappings));
    return operands;
}

void operands_free(struct operands *operands) {
    free(operands->heap);
    unmap_from(&operands->mappings, 0);
    bytes_free(&operands->mappings);
}
