/* Checks on how much memory a rank has taken. */
#pragma once

#include "mpi/p2p/messages.h"

#include <sys/resource.h>

static inline long peak_mib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

/* That the peak has grown by at most `limit` since peak_mib() gave `before`. The address sanitizer
 * holds freed memory back, so under it the peak means nothing. */
static inline void check_growth_mib(long before, long limit) {
    long growth = peak_mib() - before;
#ifdef __SANITIZE_ADDRESS__
    growth = 0;
#endif
    if (growth > limit) CHECK_EQUAL(growth, limit);
}
