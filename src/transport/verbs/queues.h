/* Lists of receive queues, in the grammar of Open MPI's btl_openib_receive_queues. */
#pragma once

#include "base/compiler.h"

enum { QUEUES_MAX = 16, QUEUES_TEXT = 1024 };

enum queue_type { QUEUE_PER_PEER = 'P', QUEUE_SHARED = 'S', QUEUE_XRC = 'X' };

struct queue {
    enum queue_type type;
    uint32_t size;  /* Of a buffer's payload. */
    uint32_t count; /* Of buffers. */
    uint32_t low;   /* Used buffers are posted again when this many remain. */
    /* Per-peer queues. */
    uint32_t window;  /* Owed credits that are worth a message. */
    uint32_t reserve; /* Extra buffers for such messages. */
    /* Shared queues. A per-peer one starts whole, and has a derived number of sends. */
    uint32_t sends;   /* In flight, to all peers together. */
    uint32_t initial; /* Buffers at first. */
    uint32_t limit;   /* The pool grows when it has been drained to this many. */
};

struct queues {
    int count;
    struct queue at[QUEUES_MAX];
};

/* On failure, records the field at fault and the rule. */
int queues_parse(const char *text, struct queues *queues);

/* Writes every field. */
void queues_format(const struct queues *queues, char text[QUEUES_TEXT]);

static inline uint32_t queues_largest(const struct queues *queues) {
    return queues->at[queues->count - 1].size;
}
