/* The half of the rendezvous for a network whose receiver gets the data by RDMA.
 *
 * The sender registers a message piece by piece, and releases each piece when the receiver has got
 * it. So little memory is locked, unless the network library keeps a cache. A piece that cannot be
 * registered or got goes in a packet. The rails take turns. */
#pragma once

#include "p2p/receive.h"
#include "p2p/send.h"

void pieces_open(void);

/* Takes back what was offered to a peer that has died. */
void pieces_lose(struct peer *peer);

/* Moves a contiguous send's data to the peer's receive with this index, and completes the send. */
void pieces_send(struct send *send, uint32_t receive);
