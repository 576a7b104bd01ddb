#include "p2p/credit.h"

#include "base/deferred.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "p2p/flow.h"
#include "p2p/held.h"

#define ENDLESS_CREDIT ((int64_t)1 << 50)

enum { OTHER_ENDPOINTS_SHARE = 16 };

static int64_t pool, largest_window;
static _Atomic int64_t lent;
static atomic_bool recall_deferred;
static bool unlimited;

static void send_amount(struct peer *peer, uint8_t kind, int64_t bytes) {
    peer_signal(peer, kind, &bytes, sizeof bytes);
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

void credit_return(struct peer *peer) {
    if (peer->owed) send_amount(peer, PACKET_GRANT, peer->owed);
    peer->owed = 0;
}

/* False if the endpoint has none. */
static bool recall_credit(const struct p2p_state *p2p) {
    if (list_empty(&p2p->borrowers)) return false;
    struct flow *flow = CONTAINER_OF(p2p->borrowers.next, struct flow, borrowed.borrowers);
    list_remove(&flow->borrowed.borrowers);
    flow->borrowed.recalled = true;
    credit_return(flow->peer);
    send_amount(flow->peer, PACKET_RECALL, flow->borrowed.bytes);
    return true;
}

static void recall_anywhere(void *unused) {
    (void)unused;
    recall_deferred = false;
    FOR_EACH_ENDPOINT (endpoint)
        if (recall_credit(endpoint->p2p)) return;
}

/* Once `lent` has been changed. */
static void change_borrowed(struct flow *flow, int64_t bytes) {
    flow->borrowed.bytes += bytes;
    flow->peer->window += bytes;
    list_remove(&flow->borrowed.borrowers);
    if (flow->borrowed.bytes && !flow->borrowed.recalled)
        list_append(&p2p_of(flow->peer)->borrowers, &flow->borrowed.borrowers);
}

static void take_back(struct flow *flow, int64_t bytes) {
    lent -= bytes;
    change_borrowed(flow, -bytes);
}

void credit_close(struct flow *flow) {
    take_back(flow, flow->borrowed.bytes);
}

/* Doubles the window. However small the budget, it admits one message. */
static int64_t amount_to_lend(const struct flow *flow, int64_t out) {
    int64_t window = flow->peer->window, shortfall = flow->borrowed.needed - window;
    if (unlimited) return window < ENDLESS_CREDIT ? ENDLESS_CREDIT : 0;
    int64_t amount =
        least(least(window + flow->borrowed.needed, largest_window - window), pool - out);
    if (amount >= shortfall) return amount > 0 ? amount : 0;
    return out == flow->borrowed.bytes || shortfall <= pool - out ? shortfall : 0;
}

void credit_top_up(struct peer *peer) {
    struct flow *flow = flow_of(peer);
    int64_t out = lent, amount;
    while ((amount = amount_to_lend(flow, out)) &&
           !atomic_compare_exchange_weak(&lent, &out, out + amount))
        continue;
    if (amount) {
        assert(out + amount <= pool || amount < 0 || out == flow->borrowed.bytes || unlimited);
        change_borrowed(flow, amount);
        peer->owed += amount;
    } else if (!flow->borrowed.bytes || flow->borrowed.needed > peer->window) {
        if (!recall_credit(p2p_of(peer)) && endpoints_in_use != 1 &&
            !atomic_exchange(&recall_deferred, true))
            defer(recall_anywhere, NULL);
    }
    /* Otherwise credit goes back in batches, which always leave room for a message this size. */
    if (amount || 2 * flow->borrowed.needed > peer->window) credit_return(peer);
}

uint64_t credit_lent(void) {
    return (uint64_t)lent;
}

void credit_stop_limiting(void) {
    unlimited = true;
}

int64_t credit_amount_in(const struct peer *from, const void *header) {
    int64_t bytes = *(const int64_t *)header;
    /* Lending less makes for a negative grant. */
    if (bytes < -2 * ENDLESS_CREDIT || bytes > 2 * ENDLESS_CREDIT)
        protocol_violated(&from->link, "an impossible amount of credit");
    return bytes;
}

static void grant_arrived(struct peer *peer, const void *header) {
    peer->credit += credit_amount_in(peer, header);
    if (peer->holding) held_credit_arrived(peer);
}

static void recall_arrived(struct peer *peer, const void *header) {
    int64_t spare = least(peer->credit, credit_amount_in(peer, header));
    peer->credit -= spare;
    send_amount(peer, PACKET_RETURN, spare);
}

static void return_arrived(struct peer *peer, const void *header) {
    struct flow *flow = flow_of(peer);
    flow->borrowed.recalled = false;
    take_back(flow, credit_amount_in(peer, header));
    /* While finalising, this may have crossed the grant that was meant to end all holding. */
    if (unlimited) credit_top_up(flow->peer);
}

void credit_open(void) {
    int64_t budget = (int64_t)min_size(settings.flow_budget, ENDLESS_CREDIT / 2);
    largest_window = budget / 2;
    int64_t others = budget / OTHER_ENDPOINTS_SHARE, each = others / 2 / (ENDPOINTS - 1);
    peer_first_windows =
        (struct first_windows){budget / 2 / job.size, each / job.local_size, each / job.size};
    pool = budget - others - peer_first_windows.at_first_endpoint * job.size;
    peer_on_signal(PACKET_GRANT, grant_arrived);
    peer_on_signal(PACKET_RECALL, recall_arrived);
    peer_on_signal(PACKET_RETURN, return_arrived);
}
