/* Reaching messages that are still held by their senders (held.h).
 *
 * The receiver asks for the pattern of each receive and probe that found nothing. The sender
 * offers its oldest message that fits. The offer is matched like any message, except that it is
 * never stored: one that no receive takes stays where it was, and so keeps its place in the order.
 * A declined offer is remembered as a sighting, which is what a probe reports. */
#pragma once

#include "p2p/flow.h"
#include "p2p/receive.h"

/* For all endpoints together: how many peers hold sends for this process, and a count that grows
 * whenever one begins to, or has got some of what it holds away or aside. */
extern INTERNAL atomic_uint fetch_holders, fetch_needs_told;

static inline bool fetch_needed(const struct p2p_state *p2p) {
    return !list_empty(&p2p->holders);
}

void fetch_open(void);
void fetch_close(struct flow *flow);

/* For a receive that has just been posted. */
void fetch_for_receive(const struct receive *receive);

/* For a probe that no stored message fits; `source` is NULL for a wildcard. Gives the sighting of
 * a message that a receive posted now would get, valid until the next poll, or NULL. */
struct sighting {
    struct peer *peer;
    struct envelope envelope;
    size_t bytes;
};

const struct sighting *fetch_for_probe(struct p2p_state *p2p, struct envelope pattern,
                                       struct peer *source);

/* Rouses the threads that follow in a probe which this message fits, or with NULL in any. */
void probes_rouse(struct endpoint *endpoint, const struct envelope *message);

/* Whether a sighting with this envelope still stands. */
bool fetch_still_sighted(struct peer *peer, struct envelope envelope);

/* For each message that may have been held. */
void fetch_message_left(struct peer *peer, struct envelope envelope);
