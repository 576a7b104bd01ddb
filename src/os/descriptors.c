#include "os/descriptors.h"

#include <errno.h>
#include <sys/resource.h>

enum { SPARE_DESCRIPTORS = 256 };

void descriptors_allow_for_peers(int peers) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur += min_size((size_t)peers + SPARE_DESCRIPTORS, limit.rlim_max - limit.rlim_cur);
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool file_size_is_allowed(size_t bytes) {
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) || bytes <= limit.rlim_cur;
}
