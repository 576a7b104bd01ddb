/* Applies an operation to data in either form. Kernels want packed data and users' functions want
 * it laid out, so each gets a copy when the data comes in the other form. */
#include "base/error.h"
#include "base/memory.h"
#include "datatype/buffer.h"
#include "datatype/op.h"
#include "datatype/operands.h"

#include <stdalign.h>
#include <stdlib.h>

enum { CHUNK = 4096 };

static void *displace(const void *base, int64_t bytes) {
    return (void *)((uintptr_t)base + (uintptr_t)bytes);
}

static size_t chunk_bytes(const struct reducer *reducer, size_t left) {
    return left <= CHUNK ? left : CHUNK - CHUNK % reducer->unit;
}

static void call_user(const struct reducer *reducer, const void *in, void *inout, int64_t count) {
    const struct op *op = reducer->op;
    for (int64_t done = 0, step; done < count; done += step) {
        step = op->large || count - done < INT_MAX ? count - done : INT_MAX;
        int64_t offset = done * reducer->type->extent;
        op->trampoline(op, displace(in, offset), displace(inout, offset), step, reducer->type);
    }
}

static NOINLINE void combine_packed_by_user(const struct reducer *reducer, const void *left,
                                            const void *right, void *out, size_t bytes) {
    const struct datatype *type = reducer->type;
    int64_t count = (int64_t)bytes / type->size;
    uintptr_t addresses = (uintptr_t)left | (uintptr_t)right | (uintptr_t)out;
    if (out != left && type->dense && !type->true_lb && addresses % type->alignment == 0) {
        if (out != right) memcpy(out, right, bytes);
        call_user(reducer, left, out, count);
        return;
    }
    int64_t most = operands_per_call(type);
    struct operands operands = operands_make(type, (int64_t)min_size(most, count));
    for (int64_t done = 0; done < count; done += most) {
        int64_t step = (int64_t)min_size(most, count - done), offset = done * type->size;
        size_t length = (size_t)(step * type->size);
        datatype_unpack(type, operands.in, 0, displace(left, offset), length);
        datatype_unpack(type, operands.inout, 0, displace(right, offset), length);
        call_user(reducer, operands.in, operands.inout, step);
        datatype_pack(type, operands.inout, 0, displace(out, offset), length);
    }
    operands_free(&operands);
}

void reducer_combine_packed(const struct reducer *reducer, const void *left, const void *right,
                            void *out, size_t bytes) {
    if (!bytes) return;
    if (reducer->kernel)
        reducer->kernel(left, right, out, bytes);
    else
        combine_packed_by_user(reducer, left, right, out, bytes);
}

void reducer_accumulate(const struct reducer *reducer, const void *packed, void *base,
                        size_t offset, size_t bytes) {
    const struct datatype *type = reducer->type;
    if (!bytes || reducer->op->code == OP_NO_OP) return;
    if (type->dense) {
        void *target = displace(base, type->true_lb + (int64_t)offset);
        reducer->kernel(packed, target, target, bytes);
        return;
    }
    alignas(CACHE_LINE) char chunk[CHUNK];
    for (size_t done = 0, step; done < bytes; done += step) {
        step = chunk_bytes(reducer, bytes - done);
        datatype_pack(type, base, offset + done, chunk, step);
        reducer->kernel((const char *)packed + done, chunk, chunk, step);
        datatype_unpack(type, base, offset + done, chunk, step);
    }
}

static COLD int reduce_on_host(const struct reducer *reducer, struct buffer from,
                               struct buffer to) {
    size_t step = min_size(from.bytes, max_size(STAGING_BYTES / reducer->unit, 1) * reducer->unit);
    char *left = allocate_bytes(2 * step, "copies of a GPU's operands");
    if (!left) return SL_ERR_NO_MEM;
    for (size_t done = 0; done < from.bytes; done += step) {
        size_t bytes = buffer_share(&from, done, step);
        buffer_read(&from, done, left, bytes);
        buffer_read(&to, done, left + step, bytes);
        reducer_combine_packed(reducer, left, left + step, left + step, bytes);
        buffer_write(&to, done, left + step, bytes);
    }
    free(left);
    return gpus.failed ? gpu_report_failure() : SL_SUCCESS;
}

int reduce_local(const void *in, void *inout, int64_t count, struct datatype *type, struct op *op) {
    struct reducer reducer;
    int error = reducer_init(&reducer, op, type);
    if (error) return error;
    if (in == inout && in && count && type->size)
        return FAIL(SL_ERR_BUFFER, "the input and the output are the same buffer, at %p", in);
    struct buffer from = buffer_of(in, count, type);
    if (UNLIKELY(gpus.possible) && from.bytes &&
        (buffer_on_device(&from) || device_holds(type, inout)))
        return reduce_on_host(&reducer, from, buffer_of(inout, count, type));
    if (!reducer.kernel || !from.type) {
        if (reducer.kernel)
            reducer_accumulate(&reducer, from.base, inout, 0, from.bytes);
        else if (from.bytes)
            call_user(&reducer, in, inout, count);
        return SL_SUCCESS;
    }
    alignas(CACHE_LINE) char chunk[CHUNK];
    for (size_t done = 0, step; done < from.bytes; done += step) {
        step = chunk_bytes(&reducer, from.bytes - done);
        buffer_read(&from, done, chunk, step);
        reducer_accumulate(&reducer, chunk, inout, done, step);
    }
    return SL_SUCCESS;
}
