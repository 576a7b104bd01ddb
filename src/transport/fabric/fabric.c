/* Opens, polls and closes the libfabric transport. */
#include "transport/fabric/fabric.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/fabric/lane.h"

#include <stdlib.h>

enum {
    /* All windows together stay below PSM's smallest pool of descriptors, which has 65536. */
    SLABS_AT_ONE_RANK = 32768,
    LEAST_WINDOW = 4,
    MOST_WINDOW = 64,
    /* Where the descriptor cannot be relied on, a nap adds this fraction to the wait so far. */
    NAP_FRACTION = 8,
    SHORTEST_NAP = 50 * MICROSECOND,
    LONGEST_NAP = 10 * MILLISECOND,
    /* Even a provider with a descriptor has timers of its own. */
    LONGEST_SLEEP = 100 * MILLISECOND,
};

struct fabric fabric;

static struct lane **lane_of_rank;
static struct list lanes = LIST_INIT(lanes);
static bool is_watched;     /* The engine has been given the descriptor for its next sleep. */
static int64_t quiet_since; /* 0 until the first sleep after something has moved. */

struct lane *lane_to(int rank) {
    if (LIKELY(lane_of_rank[rank])) return lane_of_rank[rank];
    struct lane *lane = lane_of_rank[rank] = must_have(allocate(1, sizeof *lane, "peers"));
    lane->rank = rank;
    lane->address = endpoint_address_of(rank);
    list_append(&lanes, &lane->all);
    list_init(&lane->out.packets);
    list_init(&lane->out.unsent);
    list_init(&lane->out.pending);
    list_init(&lane->in.early);
    return lane;
}

void lane_lost(const struct lane *lane, const char *cause) {
    if (fabric.closing) return;
    link_fail(fabric.host, fabric.host->link_to(process_of(job.id, lane->rank)),
              "rank %d on %s: %s (libfabric's provider %s on %s)", lane->rank,
              boot_host_name(boot_host_of(lane->rank)), cause,
              endpoint.info->fabric_attr->prov_name, endpoint.info->domain_attr->name);
}

static int open_transport(const struct transport_host *host, bool *used) {
    *used = transport_is_needed("fabric");
    if (!*used) return SL_SUCCESS;
    size_t share = SLABS_AT_ONE_RANK / (size_t)job.size;
    fabric = (struct fabric){
        .host = host,
        .facts = {.memory_kinds = MEMORY_HOST, .message_nanoseconds = 2000, .byte_picoseconds = 80},
        .window = (uint32_t)max_size(LEAST_WINDOW, min_size(share, MOST_WINDOW))};
    lane_of_rank = allocate((size_t)job.size, sizeof(struct lane *), "peers");
    int error = lane_of_rank ? endpoint_open() : SL_ERR_NO_MEM;
    return error ? error : intake_open();
}

static bool attach(struct link *link) {
    if (process_job(link->process) != job.id) return false;
    struct lane *lane = link->state = lane_to(process_rank(link->process));
    lane->link = link;
    link->eager_limit = settings.fabric_eager_limit;
    return true;
}

static bool poll_transport(void) {
    bool moved = endpoint_poll();
    moved |= lanes_push();
    intake_replenish();
    if (moved) quiet_since = 0;
    return moved;
}

static bool busy(void) {
    return fabric.unfinished;
}

static int descriptor(void) {
    is_watched = endpoint_prepare_to_sleep();
    return is_watched ? endpoint.descriptor : -1;
}

/* No descriptor tells when a provider that answered "try again" has changed its mind. */
static int64_t longest_sleep(void) {
    if (is_watched && endpoint_prepare_to_sleep() && !busy()) return LONGEST_SLEEP;
    int64_t now = clock_nanoseconds();
    if (!quiet_since) quiet_since = now;
    size_t nap = (size_t)(now - quiet_since) / NAP_FRACTION;
    return (int64_t)max_size(SHORTEST_NAP, min_size(nap, LONGEST_NAP));
}

static void close_transport(void) {
    fabric.closing = true;
    farewell_say();
    endpoint_close();
    LIST_FOR_EACH (node, &lanes) {
        struct lane *lane = CONTAINER_OF(node, struct lane, all);
        lane_drop_unsent(lane);
        lane_drop_early(lane);
        free(lane);
    }
    list_init(&lanes);
    transfers_close();
    intake_close();
    free(lane_of_rank);
}

const struct transport fabric_transport = {.name = "fabric",
                                           .facts = &fabric.facts,
                                           .open = open_transport,
                                           .attach = attach,
                                           .post = fabric_post,
                                           .poll = poll_transport,
                                           .busy = busy,
                                           .descriptor = descriptor,
                                           .longest_sleep = longest_sleep,
                                           .close = close_transport};
