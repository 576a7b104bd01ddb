/* The half of the rendezvous for a message that moves in pieces, a few at a time.
 *
 * Where the receiver gets the data by RDMA, the sender registers each piece, and releases it when
 * the receiver has got it. So little memory is locked, unless the network library keeps a cache. A
 * piece that cannot be registered or got goes in a packet. The rails take turns.
 *
 * A GPU's data passes through a staging buffer at its end, while other pieces are on their way.
 * Between GPUs of one host, the receiver maps the whole message as one piece, if it can. */
#pragma once

#include "p2p/receive.h"
#include "p2p/send.h"

void pieces_open(void);

/* Takes back what was offered to a peer that has died. */
void pieces_lose(struct peer *peer);

/* Moves a send's data to the receive that has answered, and completes the send. */
void pieces_send(struct send *send, const struct handshake *answer, bool gets);
