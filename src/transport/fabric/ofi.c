#include "transport/fabric/ofi.h"

#include "base/error.h"
#include "boot/boot.h"
#include "os/descriptors.h"
#include "os/thread.h"
#include "transport/directory.h"

#include <poll.h>
#include <rdma/fi_cm.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { COMPLETIONS_PER_POLL = 32 };

struct ofi ofi;

static const char *provider_name(void) {
    return ofi.info->fabric_attr->prov_name;
}

static int checked(int status, const char *call) {
    if (!status) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "cannot start libfabric's provider %s on %s: %s says '%s'. Check `ulimit -l` and "
                "`ulimit -n`, or set FI_LOG_LEVEL=warn to learn more",
                provider_name(), ofi.info->domain_attr->name, call, libfabric.strerror(-status));
}

static int open_completions(struct port *port) {
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    port->descriptor = -1;
    if (!fi_cq_open(port->domain, &attributes, &port->completions, NULL)) {
        if (fi_control(&port->completions->fid, FI_GETWAIT, &port->descriptor))
            port->descriptor = -1;
        return 0;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(port->domain, &attributes, &port->completions, NULL);
}

static int make_objects(struct port *port) {
    struct fi_av_attr table = {.type = FI_AV_TABLE, .count = (size_t)job.size};
    port->name_bytes = sizeof port->name;
    bool failed =
        (!ofi.fabric &&
         checked(libfabric.fabric(ofi.info->fabric_attr, &ofi.fabric, NULL), "fi_fabric")) ||
        checked(fi_domain(ofi.fabric, ofi.info, &port->domain, NULL), "fi_domain") ||
        checked(fi_av_open(port->domain, &table, &port->addresses, NULL), "fi_av_open") ||
        checked(open_completions(port), "fi_cq_open") ||
        checked(fi_endpoint(port->domain, ofi.info, &port->handle, NULL), "fi_endpoint") ||
        checked(fi_ep_bind(port->handle, &port->addresses->fid, 0), "fi_ep_bind") ||
        checked(fi_ep_bind(port->handle, &port->completions->fid, FI_TRANSMIT | FI_RECV),
                "fi_ep_bind") ||
        checked(fi_enable(port->handle), "fi_enable") ||
        checked(fi_getname(&port->handle->fid, port->name, &port->name_bytes), "fi_getname");
    return failed ? SL_ERR_OTHER : SL_SUCCESS;
}

static int open_first(struct port *port) {
    ofi.key = provider_job_key();
    provider_describe_job();
    int error = provider_choose(job.host_count > 1, &ofi.info);
    if (!error) error = make_objects(port);
    provider_withdraw_job();
    if (!error)
        directory_give(DIRECTORY_FABRIC, port->name, port->name_bytes, provider_name(),
                       strlen(provider_name()));
    return error;
}

int ofi_open(struct port *port) {
    descriptors_allow_for_peers(job.size); /* Some providers have a socket for each. */
    /* The threads that providers start must take none of the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct thread_name name = thread_adoption_begin();
    int error = ofi.info ? make_objects(port) : open_first(port);
    thread_adoption_end(name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void ofi_close(struct port *port) {
    fi_close(&port->handle->fid);
    fi_close(&port->completions->fid);
    fi_close(&port->addresses->fid);
    fi_close(&port->domain->fid);
}

fi_addr_t ofi_address_of(const struct port *port, int rank, const void *name) {
    struct listing listing = directory_find(DIRECTORY_FABRIC, rank);
    const char *host = boot_host_name(boot_host_of(rank));
    if (!listing.entry_bytes)
        fatal("rank %d on %s does not use libfabric; give all ranks the same settings", rank, host);
    if (listing.common_bytes != strlen(provider_name()) ||
        memcmp(listing.common, provider_name(), listing.common_bytes) != 0)
        fatal("this rank uses libfabric's provider %s, but %s uses %.*s; choose one that all hosts "
              "have with the setting fabric_provider",
              provider_name(), host, (int)listing.common_bytes, (const char *)listing.common);
    _Alignas(8) char listed[ADDRESS_MAX] = {0};
    memcpy(listed, listing.entry, min_size(listing.entry_bytes, sizeof listed));
    fi_addr_t address;
    if (fi_av_insert(port->addresses, name ? name : listed, 1, &address, 0, NULL) != 1)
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
bool ofi_prepare_to_sleep(const struct port *port) {
    struct fid *completions = &port->completions->fid;
    return port->descriptor >= 0 && !fi_trywait(ofi.fabric, &completions, 1) &&
           !poll(&(struct pollfd){.fd = port->descriptor, .events = POLLIN}, 1, 0);
}
