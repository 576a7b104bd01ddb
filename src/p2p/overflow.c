#include "p2p/overflow.h"

#include "base/error.h"
#include "base/settings.h"
#include "host/layout.h"
#include "os/cgroup.h"

#include <unistd.h>

enum { HOST_SHARE = 4 };

_Atomic size_t overflow_bytes;

uint64_t overflow_in_use(void) {
    return overflow_bytes;
}

static _Atomic size_t *host_bytes(void) {
    return &segment_entry(0)->host_overflow;
}

static size_t host_limit(void) {
    static _Atomic int64_t memory;
    if (!memory) memory = cgroup_allows(CGROUP_MEMORY, sysconf(_SC_PHYS_PAGES) * getpagesize());
    return (size_t)memory / HOST_SHARE;
}

bool overflow_take(size_t bytes, int receiver) {
    static atomic_bool warned;
    bool shared = settings.flow_overflow_limit < 0;
    size_t limit = shared ? host_limit() : (size_t)settings.flow_overflow_limit;
    size_t on_host = atomic_fetch_add(host_bytes(), bytes) + bytes;
    overflow_bytes += bytes;
    if ((shared ? on_host : overflow_bytes) <= limit) return true;
    overflow_give_back(bytes);
    if (!atomic_exchange(&warned, true))
        warn_user("rank %d is not receiving this rank's messages, and those already buffered fill "
                  "flow_overflow_limit (%zu bytes%s), so this rank waits. If the job is stuck, "
                  "receive sooner, use MPI_Isend, or raise that setting.",
                  receiver, limit, shared ? " for all ranks on this host" : "");
    return false;
}

void overflow_give_back(size_t bytes) {
    atomic_fetch_sub(host_bytes(), bytes);
    overflow_bytes -= bytes;
}
