#include "transport/transports.h"

#include "base/error.h"
#include "boot/boot.h"
#include "os/thread.h"
#include "transport/burst.h"
#include "transport/directory.h"
#include "transport/fabric/fabric.h"
#include "transport/router/router.h"
#include "transport/shm/shm.h"
#include "transport/tcp/tcp.h"
#include "transport/verbs/verbs.h"

#include <sys/resource.h>

enum { DESCRIPTORS_PER_ENDPOINT = 4 };

struct networks networks;

static const struct transport_host *engine;

int transports_add(const struct transport *network) {
    bool used = false;
    int error = network->open(engine, &used);
    if (error || !used) return error;
    networks.all[networks.count++] = network;
    if (network->open_endpoint) network->open_endpoint(0);
    return SL_SUCCESS;
}

/* Each endpoint has connections of its own, so there are only as many as leave the router unneeded.
 * Hosts' limits and networks may differ, so the first host decides for all. */
static void propose_endpoints(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int count = networks.count == 1 && networks.all[0]->open_endpoint ? ENDPOINTS : 1;
    while (count > 1 &&
           router_is_needed(count * (job.size + DESCRIPTORS_PER_ENDPOINT), limit.rlim_max, true))
        count--;
    directory_give(DIRECTORY_ENDPOINTS, NULL, 0, &count, sizeof count);
}

int transports_endpoints(void) {
    int count = 1;
    if (!transport_is_needed("tcp") || networks.relaying) return count;
    struct listing decision = directory_find(DIRECTORY_ENDPOINTS, 0);
    if (decision.common_bytes == sizeof count) memcpy(&count, decision.common, sizeof count);
    return count;
}

int transports_open(const struct transport_host *host) {
    engine = host;
    int error = shm_transport.open(host, &(bool){false});
    if (error) return error;
    shm_transport.open_endpoint(0);
    struct thread_name name = thread_adoption_begin();
    error = transports_add(&fabric_transport);
    thread_adoption_end(name);
    if (!error) error = transports_add(&verbs_transport);
    if (!error) error = transports_add(&tcp_transport);
    if (error) return error;
    router_propose(verbs_direct_fits());
    if (transport_is_needed("tcp")) propose_endpoints();
    error = directory_publish();
    return error ? error : router_transport.open(host, &networks.relaying);
}

static bool claims(const struct transport *transport, struct link *link) {
    link->transport = transport;
    return transport->attach(link);
}

void transports_attach(struct link *link) {
    link->local_rank = -1;
    if (claims(&shm_transport, link) || (networks.relaying && claims(&router_transport, link)))
        return;
    for (int index = 0; index < networks.count; index++)
        if (network_serves(index, link->endpoint) && claims(networks.all[index], link)) return;
    fatal("no transport reaches rank %d; the setting `transports` (Open MPI's `btl`) leaves out "
          "those that could",
          process_rank(link->process));
}

void transports_open_endpoint(int endpoint) {
    shm_transport.open_endpoint(endpoint);
    if (endpoint < transports_endpoints()) networks.shared |= 1U << endpoint;
    for (int index = 0; index < networks.count; index++)
        if (network_serves(index, endpoint)) networks.all[index]->open_endpoint(endpoint);
}

static NOINLINE bool poll_networks(int endpoint, bool by_program) {
    bool moved = false;
    if (by_program) burst_polled(&burst_habits[endpoint]);
    for (int index = 0; index < networks.count; index++)
        if (network_serves(index, endpoint)) moved |= networks.all[index]->poll(endpoint);
    return moved;
}

ALWAYS_INLINE bool transports_poll(int endpoint, bool by_program) {
    bool moved = shm_poll(endpoint);
    return networks.count ? poll_networks(endpoint, by_program) | moved : moved;
}

bool transports_busy(int endpoint) {
    for (int index = 0; index < networks.count; index++)
        if (network_serves(index, endpoint) && networks.all[index]->busy(endpoint)) return true;
    return shm_transport.busy(endpoint);
}

void transports_begin_closing(void) {
    for (int index = 0; index < networks.count; index++)
        if (networks.all[index]->begin_closing) networks.all[index]->begin_closing();
    if (networks.relaying) router_transport.begin_closing();
}

bool transports_closing(void) {
    return networks.relaying && router_transport.busy(0);
}

void transports_close(void) {
    if (networks.relaying) router_transport.close();
    /* Each still counts while it closes, since a late caller may need a link. */
    for (; networks.count; networks.count--) networks.all[networks.count - 1]->close();
    shm_transport.close();
}
