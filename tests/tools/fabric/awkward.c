/* Stands in for libfabric, and makes a real provider as awkward as the interface allows: it has no
 * descriptor to sleep on, and reports each batch of completions backwards. With AWKWARD_REFUSES it
 * also refuses two in three RDMA operations. */
#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>

static const struct fi_ops_fabric *real_fabric;
static const struct fi_ops_domain *real_domain;
static const struct fi_ops_cq *real_queue;
static const struct fi_ops_rma *real_rma;
static unsigned operations;

static ssize_t read_backwards(struct fid_cq *queue, void *room, size_t most) {
    struct fi_cq_msg_entry *entries = room;
    ssize_t count = 0, got = 0;
    while ((size_t)count < most && (got = real_queue->read(queue, entries + count, 1)) > 0) count++;
    for (ssize_t first = 0, last = count - 1; first < last; first++, last--) {
        struct fi_cq_msg_entry kept = entries[first];
        entries[first] = entries[last];
        entries[last] = kept;
    }
    return count ? count : got;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
                      struct fid_cq **queue, void *context) {
    static struct fi_ops_cq changed;
    if (attributes->wait_obj != FI_WAIT_NONE) return -FI_ENOSYS;
    int status = real_domain->cq_open(domain, attributes, queue, context);
    if (status) return status;
    changed = *(real_queue = (*queue)->ops);
    changed.read = read_backwards;
    (*queue)->ops = &changed;
    return 0;
}

static ssize_t seldom_read(struct fid_ep *port, const struct fi_msg_rma *message, uint64_t flags) {
    return operations++ % 3 ? -FI_EIO : real_rma->readmsg(port, message, flags);
}

static ssize_t seldom_write(struct fid_ep *port, const struct fi_msg_rma *message, uint64_t flags) {
    return operations++ % 3 ? -FI_EIO : real_rma->writemsg(port, message, flags);
}

static int open_port(struct fid_domain *domain, struct fi_info *info, struct fid_ep **port,
                     void *context) {
    static struct fi_ops_rma changed;
    int status = real_domain->endpoint(domain, info, port, context);
    if (status) return status;
    changed = *(real_rma = (*port)->rma);
    changed.readmsg = seldom_read;
    changed.writemsg = seldom_write;
    (*port)->rma = &changed;
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context) {
    static struct fi_ops_domain changed;
    int status = real_fabric->domain(fabric, info, domain, context);
    if (status) return status;
    changed = *(real_domain = (*domain)->ops);
    changed.cq_open = open_queue;
    if (getenv("AWKWARD_REFUSES")) changed.endpoint = open_port;
    (*domain)->ops = &changed;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context) {
    static struct fi_ops_fabric changed;
    static int depth; /* A layered provider opens the one beneath it by this call too. */
    __typeof__(fi_fabric) *real = dlsym(RTLD_NEXT, "fi_fabric");
    depth++;
    int status = real(attr, fabric, context);
    if (--depth || status) return status;
    changed = *(real_fabric = (*fabric)->ops);
    changed.domain = open_domain;
    (*fabric)->ops = &changed;
    return 0;
}
