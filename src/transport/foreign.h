/* Reaching foreign peers, which are the processes of other jobs. */
#pragma once

#include "boot/boot.h"
#include "transport/address.h"
#include "transport/transport.h"

enum { CONTACT_KEY_BYTES = JOB_SECRET_BYTES, CONTACT_HOST_TEXT = 72 };

/* The key for the members of joined groups. Each port has its own, under the port's number. */
enum { MEMBERS_KEY = 0 };

/* How to reach one process. A port's name is the start of this, so that has no padding. */
struct contact {
    process_id process;
    uint8_t key[CONTACT_KEY_BYTES]; /* What a client has to prove that it knows. */
    uint32_t key_number;            /* Which of its keys for other jobs that is. */
    uint16_t port, unused;
    struct addresses addresses; /* With none, it is reached by loopback. */
    char host[CONTACT_HOST_TEXT];
};

/* Call this first. It gives the network that has to be opened for them, or NULL if that is open. */
const struct transport *foreign_network(void);

/* This process's contact for other jobs, which lets them in until it is revoked. Unless it is to be
 * used `from_afar`, it may be good on this host only. */
int contact_issue(bool from_afar, uint32_t key_number, struct contact *contact);

/* After the last, the process listens only if its own job needs that. */
void contact_revoke(uint32_t key_number);

/* Says how to reach a foreign peer. One that connects first needs no introduction. */
void link_introduce(struct link *link, const struct contact *contact);

enum foreign_value {
    FOREIGN_UNKNOWN, /* Nothing refers to it. */
    FOREIGN_KNOWN,
    FOREIGN_NEEDED, /* Losing it ends this job. */
};

/* The first makes all foreign peers unknown, and the second raises one to at least this value. */
void links_devalue(void);
void link_value(struct link *link, enum foreign_value value);

/* Passes on, to be freed, those that are unknown and have no connection. True if any is known. */
bool links_drop_unknown(void (*forget)(struct link *link));

/* Whether a foreign peer is needed, and there is a way to it. */
bool link_is_tied(const struct link *link);

/* This lasts only while the foreign peer is stopped, since its host's silence is a loss. */
bool link_is_connecting(const struct link *link);

/* Why packets for a foreign peer are dropped, or NULL while they are not. */
const char *link_loss(const struct link *link);
