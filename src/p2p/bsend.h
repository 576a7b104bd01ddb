/* Buffers attached for buffered sends. A slot is `&bsend_process_buffer`, a context's `bsend`, or
 * a session's. A send uses its context's buffer, else its session's, else the process's. */
#pragma once

#include "engine/request.h"
#include "p2p/context.h"

/* What a message takes beyond its packed size: the least that any of the three ABIs allows. */
enum { BSEND_OVERHEAD = 96 };

extern struct bsend_buffer *bsend_process_buffer;

/* With `automatic`, the library allocates for each message, and the base and size are ignored. */
int bsend_attach(struct bsend_buffer **slot, void *base, int64_t size, bool automatic);

/* Waits until the buffer's messages have left. With nothing attached, gives NULL and 0. */
int bsend_detach(struct bsend_buffer **slot, void **base, int64_t *size, bool *automatic);

int bsend_flush(struct bsend_buffer **slot);
int bsend_iflush(struct bsend_buffer **slot, struct request **request);

/* Copies the data to the buffer that applies and starts sending it from there. */
int bsend_start(const struct buffer *data, int dest, int tag, struct context *context);

/* Whether a pending send carries a message out of a buffer. */
bool bsend_owns(const struct request *request);
