/* The cost model that chooses among algorithms, which is Hockney's: a rank sends one message at a
 * time, and receives one, and each takes `message` + bytes * `byte`. Only what is the same on all
 * ranks may enter a choice. Times are whole picoseconds, so that all ranks round alike. */
#pragma once

#include "transport/transports.h"

/* What a core takes for a byte. */
enum { COPY_COST = 33, COMBINE_COST = 50 };

/* Between the ranks of a host, and between jobs, which have agreed on nothing. */
extern const struct costs shared_memory_costs, foreign_costs;

/* An operation's setting: its algorithm with the fewest messages, or that with the fewest bytes. */
enum preference { PREFER_CHEAPEST, PREFER_LATENCY, PREFER_BANDWIDTH };

static inline bool prefers_bandwidth(enum preference preference, bool is_cheaper) {
    return preference ? preference == PREFER_BANDWIDTH : is_cheaper;
}

static inline int64_t message_cost(const struct costs *costs, size_t bytes) {
    return costs->message + (int64_t)bytes * costs->byte;
}

/* When so many of a host's ranks send at once. */
static inline int64_t shared_byte_cost(const struct costs *costs, int senders) {
    return costs->byte * ((senders + costs->adapters - 1) / costs->adapters);
}

/* The bytes that cost as much as a message does. */
static inline size_t bytes_per_message(const struct costs *costs) {
    return (size_t)(costs->message / costs->byte);
}

static inline int floor_log2(int number) {
    return 31 - __builtin_clz((unsigned)number);
}

static inline int ceil_log2(int number) {
    return number > 1 ? floor_log2(number - 1) + 1 : 0;
}
