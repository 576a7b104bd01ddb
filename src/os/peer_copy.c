#include "os/peer_copy.h"

#include "base/clock.h"
#include "os/processor.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum { COPIES_PER_TRIAL = 61 };

typedef char half_line __attribute__((vector_size(CACHE_LINE / 2), aligned(1), may_alias));

static ALWAYS_INLINE void copy_lines(char *restrict to, const char *restrict from, size_t bytes) {
    prefetch_from_peer(from, min_size(bytes, PREFETCH_DISTANCE));
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        if (at + PREFETCH_DISTANCE < bytes) __builtin_prefetch(from + at + PREFETCH_DISTANCE);
        const half_line *line = (const half_line *)(from + at);
        ((half_line *)(to + at))[0] = line[0];
        ((half_line *)(to + at))[1] = line[1];
    }
}

WIDE_TARGET static void copy_lines_wide(char *restrict to, const char *restrict from,
                                        size_t bytes) {
    copy_lines(to, from, bytes);
}

void copy_from_peer(void *restrict to, const void *restrict from, size_t bytes) {
    size_t whole =
        processor_copies_well && bytes >= 2 * PREFETCH_DISTANCE ? 0 : bytes - bytes % CACHE_LINE;
    processor_is_wide ? copy_lines_wide(to, from, whole) : copy_lines(to, from, whole);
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

void trial_record(struct copy_costs *costs, enum trial trial, int64_t nanoseconds, size_t bytes,
                  size_t percent) {
    size_t *cost = trial == TRIAL_CACHED ? &costs->cached : &costs->streamed;
    size_t sample = ((size_t)nanoseconds << 20) / bytes;
    /* An interruption or a page fault only ever adds time, so a rise is believed slowly. */
    *cost = *cost ? min_size(sample, *cost + *cost / 2) : sample;
    costs->streaming = costs->streamed && 100 * costs->cached > percent * costs->streamed;
}

void copy_for_peer(struct copy_costs *costs, void *restrict to, const void *restrict from,
                   size_t bytes) {
    enum trial trial = trial_at(costs->copies++, COPIES_PER_TRIAL);
    int64_t start = trial ? clock_nanoseconds() : 0;
    if (trial ? trial == TRIAL_STREAMED : costs->streaming)
        copy_streaming(to, from, bytes);
    else
        memcpy(to, from, bytes);
    if (!trial) return;
    atomic_thread_fence(memory_order_seq_cst);
    /* Streaming slows the readers too, so it has to win clearly (shm/bcast-large). */
    trial_record(costs, trial, clock_nanoseconds() - start, bytes, 150);
}
