/* The TCP transport: one connection to each peer, made on first use. */
#pragma once

#include "transport/transport.h"

extern const struct transport tcp_transport;

/* Foreign peers are other jobs' processes. This transport is the way to them. */

/* Has the transport count as used from now on. True if it is open already. */
bool tcp_expect_foreign(void);

/* Says how to reach a foreign peer. One that calls first needs no introduction. */
struct contact;
void tcp_introduce(struct link *link, const struct contact *contact);

enum foreign_value {
    FOREIGN_UNKNOWN, /* Nothing refers to it. */
    FOREIGN_KNOWN,
    FOREIGN_NEEDED, /* Losing it ends this job. */
};

/* The first makes all unknown, and the second raises one to at least this value. */
void tcp_devalue_foreign(void);
void tcp_value_foreign(struct link *link, enum foreign_value value);

/* Detaches those that are unknown and have no connection, and passes each link on to be freed. */
void tcp_drop_unknown_foreign(void (*forget)(struct link *link));

bool tcp_knows_foreign(void);

/* This lasts only while the foreign peer is stopped: its connector answers, and its host's silence
 * fails. */
bool tcp_is_dialling(const struct link *link);

/* Why packets for a foreign peer are dropped, or NULL while they are not. */
const char *tcp_foreign_loss(const struct link *link);
