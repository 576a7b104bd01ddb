/* Turns a layout's blocks into few copies by the driver. Blocks that repeat at a stride go as 2-D
 * copies, one for each block of the pattern. Irregular ones are read together with their gaps, but
 * written one by one, since the gaps are the program's. */
#include "datatype/device.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A call costs as much as moving some tens of KiB. */
enum { BATCH = 8192, LONGEST_PATTERN = 64, MANY_ROWS = 16, LONGEST_SPAN = 256 << 10 };

struct mover {
    struct gpu_stream *stream;
    struct gpu_allocation allocation; /* The last that a block was in. */
    uintptr_t base;
    char *packed;
    bool packing;
};

static char *address_of(const struct mover *mover, struct block block) {
    return (char *)(mover->base + (uintptr_t)block.displacement);
}

static bool is_within(const struct mover *mover, struct block block) {
    size_t offset = (uintptr_t)address_of(mover, block) - (uintptr_t)mover->allocation.base;
    return offset < mover->allocation.bytes && block.bytes <= mover->allocation.bytes - offset;
}

/* How often the first `length` blocks come, at a stride that a 2-D copy can take. */
static size_t count_rows(const struct mover *mover, const struct block *blocks, size_t count,
                         size_t length) {
    int64_t stride = blocks[length].displacement - blocks->displacement;
    size_t end = length;
    while (end < count && stride <= GPU_PITCH_MAX && stride >= (int64_t)blocks[end].bytes &&
           blocks[end].bytes == blocks[end - length].bytes &&
           blocks[end].displacement - blocks[end - length].displacement == stride &&
           is_within(mover, blocks[end]) && is_within(mover, blocks[end - length]))
        end++;
    return end / length;
}

/* Each of these three moves some blocks from the first on, and returns how many. */
static size_t read_with_gaps(struct mover *mover, const struct block *blocks, size_t count) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    size_t taken = 0;
    for (; taken < count && is_within(mover, blocks[taken]); taken++) {
        int64_t start = blocks[taken].displacement, end = start + (int64_t)blocks[taken].bytes;
        if ((end > high ? end : high) - (start < low ? start : low) > LONGEST_SPAN) break;
        if (start < low) low = start;
        if (end > high) high = end;
    }
    if (taken < MANY_ROWS) return 0;
    char *span = must_allocate_bytes((size_t)(high - low), "staged data");
    gpu_memcpy(span, address_of(mover, (struct block){.displacement = low}), (size_t)(high - low));
    for (size_t i = 0; i < taken; i++)
        mover->packed =
            mempcpy(mover->packed, span + (blocks[i].displacement - low), blocks[i].bytes);
    free(span);
    return taken;
}

static size_t move_rows(struct mover *mover, const struct block *blocks, size_t length,
                        size_t rows) {
    size_t stride = rows > 1 ? (size_t)(blocks[length].displacement - blocks->displacement) : 0,
           unit = 0;
    for (size_t i = 0; i < length; i++) unit += blocks[i].bytes;
    for (size_t i = 0; i < length; mover->packed += blocks[i++].bytes) {
        char *place = address_of(mover, blocks[i]);
        struct gpu_copy out = {mover->packed, place, blocks[i].bytes, rows, unit, stride, true},
                        in = {place, mover->packed, blocks[i].bytes, rows, stride, unit, false};
        gpu_start(mover->stream, mover->allocation.gpu, mover->packing ? &out : &in);
    }
    mover->packed += (rows - 1) * unit;
    return length * rows;
}

static size_t move_some(struct mover *mover, const struct block *blocks, size_t count) {
    char *place = address_of(mover, *blocks);
    if (!is_within(mover, *blocks) && !gpu_locate(place, &mover->allocation)) {
        memcpy(mover->packing ? mover->packed : place, mover->packing ? place : mover->packed,
               blocks->bytes);
        mover->packed += blocks->bytes;
        return 1;
    }
    size_t length = 1, rows = 1;
    for (size_t tried = 1; tried <= min_size(count / 2, LONGEST_PATTERN) && rows < LONGEST_PATTERN;
         tried++) {
        size_t found = count_rows(mover, blocks, count, tried);
        if (found > rows) length = tried, rows = found;
    }
    size_t read = mover->packing && rows < MANY_ROWS ? read_with_gaps(mover, blocks, count) : 0;
    return read ? read : move_rows(mover, blocks, length, rows);
}

static void move(struct mover mover, const struct datatype *type, size_t offset, size_t bytes) {
    struct block only,
        *blocks = type->dense ? &only : must_allocate_bytes(BATCH * sizeof only, "blocks");
    for (size_t end = offset + bytes; offset < end;) {
        size_t count = datatype_blocks(type, &offset, end, blocks, type->dense ? 1 : BATCH);
        for (size_t done = 0; done < count;) done += move_some(&mover, blocks + done, count - done);
    }
    if (blocks != &only) free(blocks);
}

/* Only a type that counts from MPI_BOTTOM may reach into several allocations. */
bool device_holds(const struct datatype *type, const void *base) {
    return gpus.possible && (((intptr_t)base < type->true_lb && !type->dense) ||
                             gpu_ask((void *)((uintptr_t)base + (uintptr_t)type->true_lb)));
}

bool device_convert(const struct datatype *type, const void *base, size_t offset, char *packed,
                    size_t bytes, bool packing) {
    if (!bytes) return true;
    if (type->dense) {
        char *place = (char *)((uintptr_t)base + (uintptr_t)type->true_lb + offset);
        gpu_memcpy(packing ? packed : place, packing ? place : packed, bytes);
    } else if (gpu_ask(packed)) { /* Between devices, a 2-D copy may refuse a pitch. */
        char *chunk = must_allocate_bytes(min_size(bytes, STAGING_BYTES), "staged data");
        for (size_t done = 0, step; done < bytes; done += step) {
            step = min_size(bytes - done, STAGING_BYTES);
            if (packing) datatype_pack(type, base, offset + done, chunk, step);
            gpu_memcpy(packing ? packed + done : chunk, packing ? chunk : packed + done, step);
            if (!packing) datatype_unpack(type, (void *)base, offset + done, chunk, step);
        }
        free(chunk);
    } else if (device_holds(type, base)) {
        struct gpu_stream stream = {0};
        move((struct mover){&stream, {0}, (uintptr_t)base, packed, packing}, type, offset, bytes);
        gpu_wait(&stream);
    } else {
        return false;
    }
    return true;
}

void device_start(struct gpu_stream *stream, const struct datatype *type, const void *base,
                  size_t offset, size_t bytes, bool packing) {
    if (device_holds(type, base))
        move((struct mover){stream, {0}, (uintptr_t)base, stream->staging, packing}, type, offset,
             bytes);
    else if (packing)
        datatype_pack(type, base, offset, stream->staging, bytes);
    else
        datatype_unpack(type, (void *)base, offset, stream->staging, bytes);
}
