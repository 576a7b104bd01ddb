/* Whether this rank, resting in a wait, could go on without another rank of its job doing anything.
 */
#pragma once

#include "base/compiler.h"

/* Grows whenever the rank gets anywhere, or does anything that another rank could notice. */
uint64_t stillness_activity(void);

/* The nanoseconds until it is worth asking again, or 0 if the rank has been blocked for long enough
 * to count. `*doubtful` then says that another thread might yet end the wait. A doubtful rank never
 * counts if `proof_only`. */
int64_t stillness_due(int64_t now, bool proof_only, bool *doubtful);
