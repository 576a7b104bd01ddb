/* Ending the operations of a communicator that has been revoked. */
#pragma once

#include "base/compiler.h"
#include "base/constants.h"
#include "engine/deaths.h"
#include "p2p/context.h"

COLD void describe_revocation(void);

/* Inline, so that callers are seen to fail. */
static inline int report_revoked(void) {
    describe_revocation();
    return SL_ERR_REVOKED;
}

static inline int check_not_revoked(const struct context *context) {
    if (LIKELY(!context->revoked)) return SL_SUCCESS;
    return context->revoked == SL_ERR_REVOKED ? report_revoked() : report_dead_peer(NULL);
}

/* A request that has ended with SL_ERR_REVOKED or SL_ERR_PROC_FAILED; NULL if out of memory. */
struct request *request_failed(int error, struct object *owner);

/* Makes unmatched receives and unfinished sends end with the context's error: its own, if it is for
 * collectives, and otherwise all its owner's. A send ends once its receiver has answered, since
 * that may be reading the data. */
void p2p_abandon(const struct context *context);
