/* Ending the operations of a communicator that has been revoked. */
#pragma once

#include "base/compiler.h"
#include "base/constants.h"
#include "p2p/context.h"

COLD void describe_revocation(void);

/* Inline, so that callers are seen to fail. */
static inline int report_revoked(void) {
    describe_revocation();
    return SL_ERR_REVOKED;
}

static inline int check_not_revoked(const struct context *context) {
    return UNLIKELY(context->revoked) ? report_revoked() : SL_SUCCESS;
}

/* Makes its owner's unmatched receives and unfinished sends end with SL_ERR_REVOKED. A send ends
 * once its receiver has answered, since that may be reading the data. */
void p2p_abandon(const struct context *context);
