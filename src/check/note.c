#include "check/note.h"

#include "base/error.h"
#include "base/memory.h"
#include "datatype/signature.h"
#include "p2p/p2p.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A polynomial hash, so that repeating a run takes logarithmic time. */
struct run {
    uint64_t hash, power;
    bool untyped;
};

/* Of nested types. It spares the stack, and what lies deeper matches anything. */
enum { DEEPEST = 64 };

static const struct run EMPTY_RUN = {.power = 1};

static struct run join(struct run first, struct run second) {
    return (struct run){first.hash * second.power + second.hash, first.power * second.power,
                        first.untyped || second.untyped};
}

static struct run repeat(struct run run, uint64_t times) {
    struct run all = EMPTY_RUN;
    for (; times; times >>= 1, run = join(run, run))
        if (times & 1) all = join(all, run);
    return all;
}

static struct run run_of_array(const struct datatype *type, uint64_t bytes, int depth);

/* The first `bytes` of one element. */
static struct run run_of_element(const struct datatype *type, uint64_t bytes, int depth) {
    size_t length = signature_length(type);
    if (!length) {
        uint64_t stored = bytes << 8 | (type->size == 1 ? 0 : type->format);
        return (struct run){stored, 0x9e3779b97f4a7c15U,
                            type == DATATYPE(BYTE) || type == DATATYPE(PACKED)};
    }
    struct run run = EMPTY_RUN;
    for (size_t i = 0; i < length && bytes; i++) {
        struct member member = signature_member(type, i);
        uint64_t taken = min_size(bytes, (uint64_t)(member.count * member.type->size));
        run = join(run, run_of_array(member.type, taken, depth + 1));
        bytes -= taken;
    }
    return run;
}

static struct run run_of_array(const struct datatype *type, uint64_t bytes, int depth) {
    if (depth > DEEPEST) return (struct run){.power = 1, .untyped = true};
    if (!bytes || !type->size) return EMPTY_RUN;
    uint64_t size = (uint64_t)type->size;
    struct run run =
        bytes < size ? EMPTY_RUN : repeat(run_of_element(type, size, depth), bytes / size);
    return bytes % size ? join(run, run_of_element(type, bytes % size, depth)) : run;
}

struct signature signature_of_bytes(const struct datatype *type, uint64_t bytes) {
    struct run run = run_of_array(type, bytes, 0);
    uint32_t basic = bytes && type->basic ? (uint32_t)(type->basic - predefined_types) : SLOT_NONE;
    return (struct signature){run.hash, bytes, basic, run.untyped};
}

struct phrase signature_phrase(struct signature signature) {
    struct phrase phrase = {"nothing"};
    const struct datatype *basic = &predefined_types[signature.basic % PREDEFINED_SLOTS];
    if (basic->size && signature.bytes % (uint64_t)basic->size == 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s",
                 signature.bytes / (uint64_t)basic->size, datatype_name(basic));
    else if (signature.bytes)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " bytes of %s", signature.bytes,
                 basic->size ? datatype_name(basic) : "mixed types");
    return phrase;
}

void note_fill(struct note *note, const struct site *site, struct elements data) {
    note->signature = signature_of(data);
    memcpy(note->site, site->text, SITE_BYTES);
}

/* Two bits that an id has at random, between its endpoint's and partitioned communication's. */
struct context context_aside(const struct comm *comm, enum aside which) {
    struct context context = comm->user;
    context.id ^= (uint64_t)which << 60;
    context.revoked = false;
    return context;
}

static void release(struct request *request) {
    free(request->listener);
    request_release(request);
}

void release_when_done(struct request *request, void *memory) {
    if (request_listen(request, release, memory)) return;
    free(memory);
    request_release(request);
}

void send_aside(const struct comm *comm, enum aside which, int dest, int tag, const void *data,
                size_t bytes) {
    struct context context = context_aside(comm, which);
    struct buffer copy = buffer_of_bytes(must_allocate_bytes(bytes, "the checker's notes"), bytes);
    struct request *request;
    if (bytes) memcpy(copy.base, data, bytes);
    if (p2p_isend(&copy, dest, tag, &context, SEND_STANDARD, &request)) fatal("%s", error_detail());
    release_when_done(request, copy.base);
}
