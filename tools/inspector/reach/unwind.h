/* Reads the stacks of another process. */
#pragma once

#include "diagnose/debug_record.h"

#include <sys/types.h>

/* Stops each of the program's threads for a moment, without a signal. Adds no frames for a thread
 * that cannot be traced. */
void unwind_process(pid_t pid, const struct roots *roots, struct snapshot *snapshot);
