/* Credit bounds the memory that a receiver spends on messages it has not matched.
 *
 * A sender's `credit` is what it may still send; the receiver's `window` is all that the sender was
 * ever given to use, and `owed` is the part that has been matched and not yet handed back. Half of
 * the budget is shared out equally. The rest is a pool, from which all endpoints lend to senders
 * that run out. */
#pragma once

#include "engine/wait.h"

/* Covers a stored message's envelope, links and index slots. */
enum { ENVELOPE_COST = 256 };

static inline int64_t credit_cost(size_t eager_bytes) {
    return ENVELOPE_COST + (int64_t)eager_bytes;
}

void credit_open(void);

/* From now on, every sender gets all that it asks for. */
void credit_stop_limiting(void);

/* Returns to the pool what was lent to a peer that has gone. */
void credit_close(struct flow *flow);

/* The part of the pool that is lent. */
uint64_t credit_lent(void);

/* Hands back what is owed. */
void credit_return(struct peer *peer);

/* For a sender that holds sends: lends it more if the pool allows. */
void credit_top_up(struct peer *peer);

static inline void credit_matched(struct peer *peer, size_t eager_bytes) {
    peer->endpoint->achievements++;
    peer->owed += credit_cost(eager_bytes);
    if (UNLIKELY(4 * peer->owed >= peer->window)) credit_return(peer);
}

/* The number of bytes in a packet about credit. Ends the job if no peer could have meant it. */
int64_t credit_amount_in(const struct peer *from, const void *header);
