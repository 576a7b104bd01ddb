#include "os/peer_copy.h"

#include "base/clock.h"
#include "base/compiler.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* The loader chooses among clones before ThreadSanitizer has started, which crashes. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

/* Odd, so that trials fall on every piece of a repeated operation. */
enum { COPIES_PER_TRIAL = 61 };

typedef char half_line __attribute__((vector_size(CACHE_LINE / 2), aligned(1), may_alias));

FOR_EACH_PROCESSOR
static void copy_lines(char *restrict to, const char *restrict from, size_t bytes) {
    prefetch_from_peer(from, min_size(bytes, PREFETCH_DISTANCE));
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        if (at + PREFETCH_DISTANCE < bytes) __builtin_prefetch(from + at + PREFETCH_DISTANCE);
        const half_line *line = (const half_line *)(from + at);
        ((half_line *)(to + at))[0] = line[0];
        ((half_line *)(to + at))[1] = line[1];
    }
}

void copy_from_peer(void *restrict to, const void *restrict from, size_t bytes) {
    size_t whole = bytes - bytes % CACHE_LINE;
    copy_lines(to, from, whole);
    if (whole < bytes) memcpy((char *)to + whole, (const char *)from + whole, bytes - whole);
}

void copy_streaming(void *restrict to, const void *restrict from, size_t bytes) {
    size_t at = min_size(bytes, -(uintptr_t)to % CACHE_LINE);
    memcpy(to, from, at);
#ifdef __x86_64__
    for (; at + sizeof(__m128i) <= bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)((char *)to + at),
                         _mm_loadu_si128((const __m128i *)((const char *)from + at)));
    _mm_sfence();
#endif
    memcpy((char *)to + at, (const char *)from + at, bytes - at);
}

static void copy_either_way(void *to, const void *from, size_t bytes, bool streaming) {
    if (streaming)
        copy_streaming(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

void copy_for_peer(struct copy_costs *costs, void *restrict to, const void *restrict from,
                   size_t bytes) {
    unsigned turn = costs->copies++ % COPIES_PER_TRIAL;
    if (turn != 0 && turn != COPIES_PER_TRIAL / 2) {
        copy_either_way(to, from, bytes, costs->streaming);
        return;
    }
    int64_t start = clock_nanoseconds();
    copy_either_way(to, from, bytes, turn != 0);
    atomic_thread_fence(memory_order_seq_cst);
    size_t sample = ((size_t)(clock_nanoseconds() - start) << 20) / bytes;
    /* One interrupted trial must not turn the choice. */
    size_t *cost = turn ? &costs->streamed : &costs->cached;
    *cost = *cost ? min_size(sample, 2 * *cost) : sample;
    /* Streaming slows the readers too, so it has to win clearly (shm/bcast-256K). */
    costs->streaming = costs->streamed && 2 * costs->cached > 3 * costs->streamed;
}
