/* Applies an operation to data in either form. Kernels want packed data and users' functions want
 * it laid out, so each gets a copy when the data comes in the other form. */
#include "base/error.h"
#include "base/memory.h"
#include "datatype/buffer.h"
#include "datatype/op.h"

#include <stdalign.h>
#include <stdlib.h>

enum { CHUNK = 4096 };

static void *displace(const void *base, int64_t bytes) {
    return (void *)((uintptr_t)base + (uintptr_t)bytes);
}

static size_t chunk_bytes(const struct reducer *reducer, size_t left) {
    return left <= CHUNK ? left : CHUNK - CHUNK % reducer->unit;
}

/* Room for an array laid out as the type says. Free `memory`. */
struct scratch {
    void *memory, *base;
};

static struct scratch scratch_for(const struct datatype *type, int64_t count) {
    struct span span;
    if (datatype_span(type, count, &span)) fatal("%s", error_detail());
    /* A function may assign whole structs, padding and all, so leave an extent on each side. */
    size_t margin = round_up((size_t)llabs(type->extent), alignof(max_align_t)) +
                    (size_t)span.offset % alignof(max_align_t);
    void *memory =
        must_have(allocate_bytes((size_t)span.bytes + 2 * margin, "a reduction's operands"));
    return (struct scratch){memory, displace(memory, (int64_t)margin - span.offset)};
}

static void copy_array(struct datatype *type, void *to, const void *from, int64_t count) {
    struct buffer target = buffer_of(to, count, type), source = buffer_of(from, count, type);
    buffer_copy(&target, &source, source.bytes);
}

static void call_user(const struct reducer *reducer, const void *in, void *inout, int64_t count) {
    const struct op *op = reducer->op;
    for (int64_t done = 0, step; done < count; done += step) {
        step = op->large || count - done < INT_MAX ? count - done : INT_MAX;
        int64_t offset = done * reducer->type->extent;
        op->trampoline(op, displace(in, offset), displace(inout, offset), step, reducer->type);
    }
}

static void combine_by_user(const struct reducer *reducer, const void *left, const void *right,
                            void *out, int64_t count) {
    struct datatype *type = reducer->type;
    if (out != left) {
        if (out != right) copy_array(type, out, right, count);
        call_user(reducer, left, out, count);
        return;
    }
    struct scratch result = scratch_for(type, count);
    copy_array(type, result.base, right, count);
    call_user(reducer, left, result.base, count);
    copy_array(type, out, result.base, count);
    free(result.memory);
}

static NOINLINE void combine_in_chunks(const struct reducer *reducer, const void *left,
                                       const void *right, void *out, size_t bytes) {
    alignas(CACHE_LINE) char first[CHUNK], second[CHUNK];
    for (size_t offset = 0, step; offset < bytes; offset += step) {
        step = chunk_bytes(reducer, bytes - offset);
        datatype_pack(reducer->type, left, offset, first, step);
        datatype_pack(reducer->type, right, offset, second, step);
        reducer->kernel(first, second, second, step);
        datatype_unpack(reducer->type, out, offset, second, step);
    }
}

void reducer_combine(const struct reducer *reducer, const void *left, const void *right, void *out,
                     int64_t count) {
    const struct datatype *type = reducer->type;
    size_t bytes = (size_t)count * (size_t)type->size;
    if (!bytes) return;
    if (!reducer->kernel)
        combine_by_user(reducer, left, right, out, count);
    else if (type->dense || (count == 1 && type->one_block))
        reducer->kernel(displace(left, type->true_lb), displace(right, type->true_lb),
                        displace(out, type->true_lb), bytes);
    else
        combine_in_chunks(reducer, left, right, out, bytes);
}

static NOINLINE void combine_packed_by_user(const struct reducer *reducer, const void *left,
                                            const void *right, void *out, size_t bytes) {
    const struct datatype *type = reducer->type;
    int64_t count = (int64_t)bytes / type->size;
    uintptr_t addresses = (uintptr_t)left | (uintptr_t)right | (uintptr_t)out;
    if (type->dense && !type->true_lb && addresses % type->alignment == 0) {
        combine_by_user(reducer, left, right, out, count);
        return;
    }
    struct scratch in = scratch_for(type, count), inout = scratch_for(type, count);
    datatype_unpack(type, in.base, 0, left, bytes);
    datatype_unpack(type, inout.base, 0, right, bytes);
    call_user(reducer, in.base, inout.base, count);
    datatype_pack(type, inout.base, 0, out, bytes);
    free(in.memory);
    free(inout.memory);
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

int reduce_local(const void *in, void *inout, int64_t count, struct datatype *type, struct op *op) {
    struct reducer reducer;
    int error = reducer_init(&reducer, op, type);
    if (error) return error;
    if (in == inout && in && count && type->size)
        return FAIL(SL_ERR_BUFFER, "the input and the output are the same buffer, at %p", in);
    reducer_apply(&reducer, in, inout, count);
    return SL_SUCCESS;
}
