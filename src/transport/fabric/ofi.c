#include "transport/fabric/ofi.h"

#include "base/error.h"
#include "boot/boot.h"
#include "os/descriptors.h"
#include "os/thread.h"
#include "transport/directory.h"

#include <poll.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>

enum { COMPLETIONS_PER_POLL = 32 };

struct ofi ofi;

static const char *provider_name(void) {
    return ofi.provider.rails[0]->fabric_attr->prov_name;
}

static int checked(const struct fi_info *info, int status, const char *call) {
    if (!status) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "cannot start libfabric's provider %s on %s: %s says '%s'. Check `ulimit -l` and "
                "`ulimit -n`, or set FI_LOG_LEVEL=warn to learn more",
                provider_name(), info->domain_attr->name, call, libfabric.strerror(-status));
}

static int open_completions(struct port *port) {
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    port->descriptor = -1;
    if (ofi.provider.wakes && !fi_cq_open(port->domain, &attributes, &port->completions, NULL)) {
        if (fi_control(&port->completions->fid, FI_GETWAIT, &port->descriptor))
            port->descriptor = -1;
        return 0;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(port->domain, &attributes, &port->completions, NULL);
}

static bool make_objects(struct port *port, struct fi_info *info) {
    struct fi_av_attr table = {.type = FI_AV_TABLE, .count = (size_t)job.size};
    return !(
        checked(info, libfabric.fabric(info->fabric_attr, &port->fabric, NULL), "fi_fabric") ||
        checked(info, fi_domain(port->fabric, info, &port->domain, NULL), "fi_domain") ||
        checked(info, fi_av_open(port->domain, &table, &port->addresses, NULL), "fi_av_open") ||
        checked(info, open_completions(port), "fi_cq_open") ||
        checked(info, fi_endpoint(port->domain, info, &port->handle, NULL), "fi_endpoint") ||
        checked(info, fi_ep_bind(port->handle, &port->addresses->fid, 0), "fi_ep_bind") ||
        checked(info, fi_ep_bind(port->handle, &port->completions->fid, FI_TRANSMIT | FI_RECV),
                "fi_ep_bind") ||
        checked(info, fi_enable(port->handle), "fi_enable") ||
        checked(info, fi_getname(&port->handle->fid, port->name, &port->name_bytes), "fi_getname"));
}

int ofi_open(int endpoint) {
    struct port *port = &ofi.ports[endpoint];
    *port = (struct port){.number = endpoint,
                          .unposted = LIST_INIT(port->unposted),
                          .put_off = LIST_INIT(port->put_off),
                          .name_bytes = sizeof port->name};
    descriptors_allow_for_peers(job.size); /* Some providers have a socket for each. */
    struct adoption adoption = thread_adoption_begin();
    bool made = make_objects(port, ofi.provider.rails[endpoint / ENDPOINTS]);
    thread_adoption_end(&adoption);
    return made ? fabric_open_receives(port) : SL_ERR_OTHER;
}

void ofi_close(struct port *port) {
    if (port->handle) fi_close(&port->handle->fid);
    if (port->completions) fi_close(&port->completions->fid);
    if (port->addresses) fi_close(&port->addresses->fid);
    if (port->domain) fi_close(&port->domain->fid);
    if (port->fabric) fi_close(&port->fabric->fid);
    free(port->receives);
}

uint64_t ofi_connect(const struct datagram_connection *connection, const void *name, size_t bytes) {
    int rank = connection->rank;
    const struct port *port = &ofi.ports[connection->own->number];
    struct listing listing = directory_find(DIRECTORY_FABRIC, rank);
    const char *host = boot_host_name(boot_host_of(rank));
    if (listing.common_bytes != strlen(provider_name()) ||
        memcmp(listing.common, provider_name(), listing.common_bytes) != 0)
        fatal("this rank uses libfabric's provider %s, but %s uses %.*s; choose one that all hosts "
              "have with the setting fabric_provider",
              provider_name(), host, (int)listing.common_bytes, (const char *)listing.common);
    _Alignas(8) char padded[sizeof port->name] = {0};
    memcpy(padded, name, min_size(bytes, sizeof padded));
    fi_addr_t address;
    if (fi_av_insert(port->addresses, padded, 1, &address, 0, NULL) != 1)
        fatal("libfabric's provider %s refuses the address of rank %d on %s; choose a network that "
              "all hosts are on with the setting fabric_domain",
              provider_name(), rank, host);
    return address;
}

static NOINLINE void complete_failure(const struct port *port) {
    struct fi_cq_err_entry entry = {0};
    if (fi_cq_readerr(port->completions, &entry, 0) != 1) return;
    /* Without a context it is about the provider's own traffic. Ours fails by itself if it must. */
    struct operation *operation = entry.op_context;
    if (operation) operation->completed(operation, libfabric.strerror(abs(entry.err)));
}

bool ofi_poll(const struct port *port) {
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(port->completions, entries, COMPLETIONS_PER_POLL);
    if (count == -FI_EAGAIN || count == -FI_EINTR) return false;
    if (count == -FI_EAVAIL)
        complete_failure(port);
    else if (count < 0)
        fatal("libfabric's provider %s has failed: %s", provider_name(),
              libfabric.strerror((int)-count));
    for (ssize_t index = 0; index < count; index++) {
        struct operation *operation = entries[index].op_context;
        operation->received = entries[index].len;
        operation->completed(operation, NULL);
    }
    return count;
}

/* Some providers, such as net in libfabric 1.17, agree to a sleep and leave it readable. */
int ofi_prepare_to_sleep(int endpoint) {
    const struct port *port = &ofi.ports[endpoint];
    struct fid *completions = &port->completions->fid;
    bool may_sleep = port->descriptor >= 0 && !fi_trywait(port->fabric, &completions, 1) &&
                     !poll(&(struct pollfd){.fd = port->descriptor, .events = POLLIN}, 1, 0);
    return may_sleep ? port->descriptor : -1;
}
