/* The TCP transport: one connection to each peer, made on first use. */
#pragma once

#include "transport/transport.h"

extern const struct transport tcp_transport;

/* Guests are other jobs' processes. This transport is the way to them. */

/* Has the transport count as used from now on. True if it is open already. */
bool tcp_expect_guests(void);

/* Says how to reach a guest. One that calls first needs no introduction. */
struct card;
void tcp_introduce(struct link *guest, const struct card *card);

enum guest_value {
    GUEST_UNKNOWN, /* Nothing refers to it. */
    GUEST_KNOWN,
    GUEST_NEEDED, /* Losing it ends this job. */
};

/* The first makes all unknown, and the second raises one to at least this value. */
void tcp_devalue_guests(void);
void tcp_value_guest(struct link *guest, enum guest_value value);

/* Detaches those that are unknown and have no connection, and passes each link on to be freed. */
void tcp_drop_unknown_guests(void (*forget)(struct link *guest));

bool tcp_knows_guests(void);

/* This lasts only while the guest is stopped: its greeter answers, and its host's silence fails. */
bool tcp_is_dialling(const struct link *guest);

/* Why packets for a guest are dropped, or NULL while they are not. */
const char *tcp_guest_loss(const struct link *guest);
