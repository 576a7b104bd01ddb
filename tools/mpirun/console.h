/* mpirun's own standard streams. A slow reader never holds up the event loop. */
#pragma once

#include "base/compiler.h"

enum tag_style { TAG_NONE, TAG_OPEN_MPI, TAG_MPICH };

/* `written` is called when all that was queued before some moment has been written. `error` is the
 * errno of a write to standard output that failed since the last call, or 0. */
void console_open(enum tag_style style, int node_count, void (*written)(int error));

/* Queues a rank's output for descriptor 1 or 2. Its node gets credit once it has been written. */
void console_write(int fd, int node, int rank, const char *data, size_t bytes);

/* Queues "mpirun: TEXT" for standard error. */
void console_say(const char *format, ...) PRINTF_LIKE(1, 2);

bool console_is_idle(void);

/* Sends the next block of standard input to a node, when there is one. */
void console_forward_input(int node);
