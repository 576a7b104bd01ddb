#include "world/shareable.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/ranges.h"
#include "world/small_blocks.h"
#include "world/world.h"

#include <errno.h>
#include <stdlib.h>

struct allocation {
    struct range range;
    struct slab *slab; /* NULL on the heap. */
    size_t alignment;
};

static struct range_set allocations; /* Everything that free_mem may be given. */

static struct allocation *find(const void *address) {
    return (struct allocation *)ranges_find(&allocations, (uintptr_t)address, 1);
}

static void give_back(const struct allocation *allocation) {
    char *start = (char *)allocation->range.start;
    if (!allocation->slab)
        free(start);
    else if (!small_block_return(start, allocation->range.bytes))
        slab_return(allocation->slab, start, allocation->range.bytes, allocation->alignment);
}

static int remember(struct allocation allocation, void **base) {
    struct allocation *kept = allocate_bytes(sizeof *kept, "allocations");
    if (kept) *kept = allocation;
    if (!kept || ranges_add(&allocations, &kept->range)) {
        free(kept);
        give_back(&allocation);
        return SL_ERR_NO_MEM;
    }
    *base = (void *)allocation.range.start;
    return SL_SUCCESS;
}

int shareable_allocate(size_t bytes, size_t alignment, enum on_fork on_fork, void **base) {
    struct allocation allocation = {.range.bytes = max_size(bytes, 1), .alignment = alignment};
    allocation.range.start =
        (uintptr_t)slab_take(allocation.range.bytes, alignment, on_fork, &allocation.slab);
    if (allocation.range.start) return remember(allocation, base);
    return FAIL(SL_ERR_NO_MEM, "cannot have %zu bytes of shared memory: %s", bytes,
                strerror(errno));
}

struct shareable_address shareable_locate(const void *base, size_t bytes) {
    const struct allocation *allocation = find(base);
    if (!allocation || !allocation->slab ||
        bytes > allocation->range.start + allocation->range.bytes - (uintptr_t)base)
        return (struct shareable_address){0};
    const struct slab *slab = allocation->slab;
    return (struct shareable_address){slab->address, (uintptr_t)base - (uintptr_t)slab->start};
}

void *shareable_map(const struct shareable_address *address) {
    char *start = slab_map(&address->slab);
    return start ? start + address->offset : NULL;
}

int alignment_asked(const struct info *info, size_t *alignment) {
    static const char key[] = "mpi_minimum_memory_alignment";
    const char *text = info_lookup(info, key);
    int64_t asked = 0;
    if ((text && !info_number(info, key, 10, &asked)) || asked < 0 || (asked & (asked - 1)))
        return FAIL(SL_ERR_INFO_VALUE, "%s is \"%s\"; it must be a power of two", key, text);
    *alignment = max_size((size_t)asked, CACHE_LINE);
    return SL_SUCCESS;
}

int alloc_mem(int64_t size, const struct info *info, void **base) {
    if (size < 0) return FAIL(SL_ERR_ARG, "size is %lld; it must not be negative", (long long)size);
    size_t alignment, bytes = max_size((size_t)size, 1);
    int error = alignment_asked(info, &alignment);
    if (error) return error;
    if (bytes > SMALL_BLOCK_MAX &&
        !shareable_allocate(bytes, alignment, CHILD_KEEPS_ITS_STORES, base))
        return SL_SUCCESS;
    struct slab *slab;
    void *memory =
        bytes <= SMALL_BLOCK_MAX && alignment == CACHE_LINE ? small_block_take(bytes, &slab) : NULL;
    if (memory)
        return remember((struct allocation){{(uintptr_t)memory, bytes}, slab, alignment}, base);
    if (posix_memalign(&memory, alignment, bytes))
        return FAIL(SL_ERR_NO_MEM, "out of memory for %zu bytes", bytes);
    return remember((struct allocation){.range = {(uintptr_t)memory, bytes}}, base);
}

int free_mem(void *base) {
    if (!base) return SL_SUCCESS;
    struct allocation *allocation = find(base);
    if (!allocation || allocation->range.start != (uintptr_t)base)
        return FAIL(SL_ERR_BASE, "%p did not come from MPI_Alloc_mem, or was freed already", base);
    ranges_remove(&allocations, &allocation->range);
    give_back(allocation);
    free(allocation);
    return SL_SUCCESS;
}
