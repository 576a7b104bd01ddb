/* The helper thread, which polls the transports while the program computes. It is started on
 * first need, and runs packet handlers and their callbacks but never tasks. */
#pragma once

#include "engine/endpoint.h"

/* Between these calls, which nest, peers are served whatever the program does. */
void helper_duty_begin(struct endpoint *endpoint);
void helper_duty_end(struct endpoint *endpoint);

/* The same, until no transport has packets waiting to leave. */
void helper_flush_later(int number);

/* The same, and the helper looks more often for a moment. */
void helper_flush_soon(int number);

void helper_stop(void);
