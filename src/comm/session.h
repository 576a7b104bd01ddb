/* The session object. world/session.h has its calls. */
#pragma once

#include "base/object.h"

struct session {
    struct object object;
    struct errhandler *errhandler;
    struct bsend_buffer *bsend;
    int thread_level;
    bool finalized; /* Groups that derive from it can outlive the handle. */
};
