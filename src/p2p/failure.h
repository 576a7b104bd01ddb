/* Ending the messages of a peer that has died. */
#pragma once

#include "engine/deaths.h"
#include "engine/request.h"
#include "p2p/context.h"

/* Once its transport has abandoned the link. What it had sent whole may still be received. */
void p2p_lose(struct peer *peer);

/* For a receive that is in no queue, or a send that nothing else refers to. */
COLD void message_fail(struct request *request);

struct receive;
COLD void receive_fail_posted(struct receive *receive);

/* Whether a wildcard may be waiting for the dead, until the program acknowledges them. */
bool wildcard_is_in_doubt(const struct object *owner);

/* For a probe that has found nothing: the error that ends it, if any. */
static inline int probe_failure(const struct context *context, const struct peer *source) {
    if (LIKELY(!deaths.count)) return SL_SUCCESS;
    bool fails = source ? source->dead : wildcard_is_in_doubt(context->owner);
    return fails ? report_dead_peer(source) : SL_SUCCESS;
}
