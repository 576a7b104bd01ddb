/* mpirun's own standard streams. A slow reader never holds up the event loop. */
#pragma once

#include "base/compiler.h"

/* `written` is called when all that was queued before some moment has been written. `error` is the
 * errno of a write, except to standard error, that failed since the last call, or 0. */
void console_open(int node_count, void (*written)(int error));

/* Queues bytes for a descriptor. */
void console_write(int fd, const char *data, size_t bytes);

/* Starts to write what is queued. The node gets this much credit when that is done. */
void console_flush(int node, size_t credit);

bool console_is_idle(void);

/* Sends the next block of standard input to a node or EVERY_NODE, when there is one. */
void console_forward_input(int node);
