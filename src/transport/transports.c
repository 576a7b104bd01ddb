#include "transport/transports.h"

#include "base/error.h"
#include "os/thread.h"
#include "transport/burst.h"
#include "transport/directory.h"
#include "transport/fabric/fabric.h"
#include "transport/router/router.h"
#include "transport/shm/shm.h"
#include "transport/tcp/tcp.h"
#include "transport/verbs/verbs.h"

struct networks networks;

static const struct transport_host *engine;

int transports_add(const struct transport *network) {
    bool used = false;
    int error = network->open(engine, &used);
    if (!error && used) networks.all[networks.count++] = network;
    return error;
}

int transports_open(const struct transport_host *host) {
    engine = host;
    int error = shm_transport.open(host, &(bool){false});
    if (error) return error;
    struct thread_name name = thread_adoption_begin();
    error = transports_add(&fabric_transport);
    thread_adoption_end(name);
    if (!error) error = transports_add(&verbs_transport);
    if (!error) error = transports_add(&tcp_transport);
    if (error) return error;
    router_propose(verbs_direct_fits());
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
        if (claims(networks.all[index], link)) return;
    fatal("no transport reaches rank %d; the setting `transports` (Open MPI's `btl`) leaves out "
          "those that could",
          process_rank(link->process));
}

void transports_open_endpoint(int endpoint) {
    shm_open_endpoint(endpoint);
}

static NOINLINE bool poll_networks(bool by_program) {
    bool moved = false;
    if (by_program) burst_polled();
    for (int index = 0; index < networks.count; index++) moved |= networks.all[index]->poll();
    return moved;
}

ALWAYS_INLINE bool transports_poll(int endpoint, bool by_program) {
    bool moved = shm_poll(endpoint);
    return networks.count && !endpoint ? poll_networks(by_program) | moved : moved;
}

bool transports_busy(int endpoint) {
    for (int index = 0; !endpoint && index < networks.count; index++)
        if (networks.all[index]->busy()) return true;
    return shm_busy(endpoint);
}

void transports_begin_closing(void) {
    for (int index = 0; index < networks.count; index++)
        if (networks.all[index]->begin_closing) networks.all[index]->begin_closing();
    if (networks.relaying) router_finish();
}

bool transports_closing(void) {
    return networks.relaying && router_transport.busy();
}

void transports_close(void) {
    if (networks.relaying) router_transport.close();
    while (networks.count) networks.all[--networks.count]->close();
    shm_transport.close();
}
