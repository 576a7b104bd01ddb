/* Long and synchronous messages: the sender announces one, and its data moves once matched. */
#pragma once

#include "p2p/receive.h"
#include "p2p/send.h"

void rendezvous_open(void);

struct announcement rendezvous_describe(const struct send *send);
void rendezvous_announce(struct send *send);

/* For a send whose announcement has gone by another way. */
void rendezvous_await_answer(struct send *send);

/* Asks the receiver to drop an announced send. It completes as usual if that is too late. */
void rendezvous_cancel(struct send *send);

/* Gets the data for a receive that is bound to this announcement. */
void rendezvous_begin(struct receive *receive, struct peer *peer,
                      const struct announcement *announcement);
