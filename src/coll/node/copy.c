/* Where readers share no cache with the writer, ordinary stores must first take every line back
 * from them, and writing past the caches is faster. A virtual machine hides which case holds and
 * may change it, so the writer times both ways now and then. Readers need not know its choice. */
#include "coll/node/copy.h"

#include "base/clock.h"
#include "coll/node/channel.h"

enum {
    COPIES_PER_TRIAL = 61, /* Odd, so that trials fall on every piece of a repeated operation. */
    STREAMING_MARGIN = 3,  /* Streaming slows the readers too, so it has to win by far. */
};

static void write_long(char *room, const char *data, size_t bytes, bool streaming) {
    if (streaming)
        copy_streaming(room, data, bytes);
    else
        memcpy(room, data, bytes);
}

void copy_long_to_board(struct channel *channel, char *room, const char *data, size_t bytes) {
    /* On the first lap, a trial would measure page faults. */
    if (channel->crowded || !channel->lap_start || (uintptr_t)room % CACHE_LINE) {
        memcpy(room, data, bytes);
        return;
    }
    unsigned turn = channel->long_copies++ % COPIES_PER_TRIAL;
    if (turn != 0 && turn != COPIES_PER_TRIAL / 2) {
        size_t streamed = channel->streamed_cost;
        write_long(room, data, bytes,
                   streamed && channel->cached_cost > STREAMING_MARGIN * streamed);
        return;
    }
    int64_t start = clock_nanoseconds();
    write_long(room, data, bytes, turn != 0);
    atomic_thread_fence(memory_order_seq_cst);
    size_t sample = ((size_t)(clock_nanoseconds() - start) << 20) / bytes;
    /* One interrupted trial must not turn the choice. */
    size_t *cost = turn ? &channel->streamed_cost : &channel->cached_cost;
    *cost = *cost ? min_size(sample, 2 * *cost) : sample;
}
