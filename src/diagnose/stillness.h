/* Whether this waiting rank could go on without another rank doing anything. The search for
 * deadlock and that for standstills both ask. */
#pragma once

#include "engine/wait.h"

/* Grows whenever the rank gets anywhere, or does anything that another rank could notice. */
uint64_t stillness_activity(void);

/* The nanoseconds until it is worth asking again, or 0 if the rank has been blocked for long enough
 * to count. `*doubtful` then says that another thread might yet end the wait. A doubtful rank never
 * counts if `proof_only`. */
int64_t stillness_due(int64_t now, bool proof_only, bool *doubtful);

/* Whether something besides another rank might yet end the wait. */
bool stillness_has_doubt(void);

/* Since when the rank has done nothing but test in vain, as far as the calls of this show. */
int64_t stillness_spinning_since(const struct vain_test *test, int64_t now);

/* Whether the rank may be getting somewhere, though its activity does not show it. `test` is as for
 * events.idle; a loop is judged by what it did since the last call. */
bool stillness_is_doubtful(const struct vain_test *test);
