/* A thread for the file work of nonblocking collectives under MPI_THREAD_MULTIPLE. There the thread
 * that polls may be polling for others, which would all wait with it. */
#pragma once

#include "engine/request.h"

/* Calls `function` outside the library's lock, which must be threaded. Completes the request. */
struct request *worker_start(void (*function)(void *), void *argument);
