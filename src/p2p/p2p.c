/* Opens and closes point-to-point. */
#include "p2p/p2p.h"

#include "base/error.h"
#include "base/memory.h"
#include "p2p/arrival.h"
#include "p2p/credit.h"
#include "p2p/fetch.h"
#include "p2p/held.h"
#include "p2p/rendezvous.h"

#include <stdlib.h>

static struct list flows = LIST_INIT(flows);

struct flow *flow_of(struct peer *peer) {
    if (peer->flow) return peer->flow;
    struct flow *flow = peer->flow = must_have(allocate(1, sizeof *flow, "flow control"));
    flow->peer = peer;
    list_append(&flows, &flow->all);
    list_init(&flow->loan.borrowers);
    list_init(&flow->fetch.holders);
    list_init(&flow->held.flows);
    list_init(&flow->held.order);
    list_init(&flow->held.promising);
    list_init(&flow->held.bufferable);
    return flow;
}

void p2p_open(void) {
    arrivals_open();
    rendezvous_open();
    credit_open();
    held_open();
    fetch_open();
}

void p2p_drain(void) {
    credit_stop_limiting();
    LIST_FOR_EACH (node, &flows_holding_for_us)
        credit_top_up(CONTAINER_OF(node, struct flow, fetch.holders)->peer);
    held_drain();
}

bool p2p_awaits(const struct peer *peer) {
    LIST_FOR_EACH (node, &posted_queue.order)
        if (receive_of(CONTAINER_OF(node, struct posted, order))->request.awaited == peer)
            return true;
    return peer->holding;
}

static void flow_free(struct flow *flow) {
    held_close(flow);
    fetch_close(flow);
    list_remove(&flow->all);
    free(flow);
}

void p2p_forget(struct peer *peer) {
    if (peer->flow) {
        credit_close(peer->flow);
        flow_free(peer->flow);
    }
    peer_forget(peer);
}

void p2p_close(void) {
    engine_close(); /* First, since it polls, and queued packets are parts of requests. */
    LIST_FOR_EACH (node, &flows) flow_free(CONTAINER_OF(node, struct flow, all));
    arrivals_close();
    match_close();
    pool_close(&send_pool);
    pool_close(&receive_pool);
}
