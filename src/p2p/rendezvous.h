/* Long and synchronous messages, on every transport: the sender announces one, and its data moves
 * once matched. The receiver chooses between a packet, which the transport pipelines, and a get. */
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

/* For pieces.c. The first finds the receive that a peer names, and ends the job unless it waits
 * for those bytes. The second is for when they have come. */
struct receive *rendezvous_claim(struct link *from, uint32_t index, size_t offset, size_t bytes);
void rendezvous_count(struct receive *receive, size_t bytes);

/* Once the sender has died: the first has its receives stop waiting for it to come. The second
 * fails one that has asked for data, unless the network may still write some. */
void rendezvous_lose(const struct peer *peer);
void rendezvous_fail_if_cut_off(struct receive *receive);

/* Gets the data for a receive that is bound to this announcement. */
void rendezvous_begin(struct receive *receive, struct peer *peer,
                      const struct announcement *announcement);
