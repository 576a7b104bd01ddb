#include "host/shuttle.h"

#include <stdatomic.h>

segment_offset shuttle_make(struct shuttles *shuttles) {
    static atomic_int asked;
    shuttles->made++;
    return asked++ < SHUTTLES_PER_RANK ? segment_allocate(SHUTTLE_BYTES) : 0;
}
