/* The limits on open files and on their size. */
#pragma once

#include "base/compiler.h"

/* Raises the soft limit, so that connections do not use up what the program counts on. */
void descriptors_allow_for_peers(int peers);

/* Whether `ulimit -f` allows a file of this size; growing one past it raises a signal. Leaves a
 * cause in errno if not. */
bool file_size_is_allowed(size_t bytes);
