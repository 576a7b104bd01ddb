/* The mock's device, addresses, registered memory and completion queue. Port 1 is down. */
#include "mock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#pragma GCC visibility pop

enum { VENDOR = 0x1234, PART = 7, GIDS = 4, GID_NODE_BYTE = 15 };

static struct ibv_device devices[DEVICES] = {
    {.name = "mock0"}, {.name = "mock1"}, {.name = "mock2"}, {.name = "mock3"}};

static int number_in(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

/* Makes it seem that the kernel has a device. */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    __typeof__(glob) *real = dlsym(RTLD_NEXT, "glob");
    return real(strstr(pattern, "/dev/infiniband/") ? "/dev/null" : pattern, flags, on_error,
                found);
}

int getrlimit(__rlimit_resource_t resource, struct rlimit *limit) {
    if (resource != RLIMIT_MEMLOCK) return prlimit(0, resource, NULL, limit);
    const char *text = getenv("MOCK_VERBS_LOCKED_KIB");
    limit->rlim_cur = limit->rlim_max = text ? 1024 * strtoul(text, NULL, 10) : RLIM_INFINITY;
    return 0;
}

int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) {
    return resource == RLIMIT_MEMLOCK ? 0 : prlimit(0, resource, limit, NULL);
}

void *object_new(size_t bytes) {
    void *object = calloc(1, bytes);
    REQUIRE(object);
    counts.objects++;
    return object;
}

int object_free(void *object) {
    counts.objects--;
    free(object);
    return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
    struct ibv_device **list = object_new((DEVICES + 1) * sizeof(struct ibv_device *));
    int present = number_in("MOCK_VERBS_DEVICES", 1);
    for (int index = 0; index < present; index++) list[index] = &devices[index];
    if (count) *count = present;
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {
    object_free(list);
}

static struct ibv_xrcd *open_xrc_domain(struct ibv_context *context,
                                        struct ibv_xrcd_init_attr *wanted) {
    REQUIRE(wanted->comp_mask == (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS));
    REQUIRE(wanted->fd == -1 && wanted->oflags);
    struct ibv_xrcd *domain = object_new(sizeof *domain);
    domain->context = context;
    return domain;
}

static int close_xrc_domain(struct ibv_xrcd *domain) {
    for (uint32_t number = 1; number <= fabric->queue_count; number++)
        REQUIRE(fabric->queues[number].node != node_of(domain->context) ||
                !fabric->queues[number].alive);
    return object_free(domain);
}

static int queue_number(struct ibv_srq *queue, uint32_t *number) {
    REQUIRE(fabric->queues[queue->handle].xrc);
    *number = queue->handle;
    return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *wanted) {
    struct verbs_context *extended = object_new(sizeof *extended);
    *extended =
        (struct verbs_context){.sz = sizeof *extended,
                               .open_xrcd = getenv("MOCK_VERBS_NO_XRC") ? NULL : open_xrc_domain,
                               .close_xrcd = close_xrc_domain,
                               .create_qp_ex = create_pair,
                               .create_srq_ex = create_queue,
                               .get_srq_num = queue_number,
                               .context = {.device = wanted,
                                           .cmd_fd = fabric_join(),
                                           .async_fd = open("/dev/null", O_RDONLY | O_CLOEXEC),
                                           .abi_compat = __VERBS_ABI_IS_EXTENDED,
                                           .ops = {.poll_cq = poll_completions,
                                                   .req_notify_cq = request_event,
                                                   .post_send = post_send,
                                                   .post_recv = post_receive,
                                                   .post_srq_recv = post_shared}}};
    fabric->nodes[node_of(&extended->context)].device = (int)(wanted - devices);
    return &extended->context;
}

int ibv_close_device(struct ibv_context *context) {
    close(context->async_fd);
    fabric_leave(node_of(context));
    return object_free(verbs_get_ctx(context));
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *facts) {
    (void)context;
    bool lean = getenv("MOCK_VERBS_LEAN");
    *facts = (struct ibv_device_attr){.vendor_id = VENDOR,
                                      .vendor_part_id = PART,
                                      .max_qp = number_in("MOCK_VERBS_QUEUE_PAIRS", PAIRS),
                                      .max_cqe = MOST_ENTRIES,
                                      .max_srq = lean ? 0 : QUEUES,
                                      .max_qp_rd_atom = MOST_READS,
                                      .max_qp_init_rd_atom = MOST_READS,
                                      .atomic_cap = lean ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
                                      .phys_port_cnt = ACTIVE_PORT};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t number, struct _compat_ibv_port_attr *old) {
    bool roce = getenv("MOCK_VERBS_ROCE");
    struct ibv_port_attr *port = (struct ibv_port_attr *)old;
    port->state = number == ACTIVE_PORT ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
    port->active_mtu = IBV_MTU_2048;
    port->gid_tbl_len = GIDS;
    port->lid = roce ? 0 : (uint16_t)node_of(context);
    port->link_layer = roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND;
    port->flags = getenv("MOCK_VERBS_ROUTED") ? IBV_QPF_GRH_REQUIRED : 0;
    port->pkey_tbl_len = OWN_PARTITION + 1;
    return 0;
}

/* The default partition, and then another as a limited and as a full member. */
int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key) {
    (void)context, (void)port;
    static const uint16_t table[] = {0xffff, 0x0002, 0x8002};
    REQUIRE(index <= OWN_PARTITION);
    *key = htobe16(table[index]);
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    struct node *node = &fabric->nodes[node_of(context)];
    int type = number_in("MOCK_VERBS_EVENT", -1);
    REQUIRE(fcntl(context->async_fd, F_GETFL) & O_NONBLOCK);
    if (type < 0 || node->told_event) return -1;
    node->told_event = true;
    *event = (struct ibv_async_event){.element.port_num = ACTIVE_PORT,
                                      .event_type = (enum ibv_event_type)type};
    counts.objects++;
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) {
    (void)event;
    counts.objects--;
}

const char *ibv_event_type_str(enum ibv_event_type event) {
    return event == IBV_EVENT_PORT_ERR ? "port error" : "local catastrophic error";
}

/* With RoCE: a link-local address, an IPv4 one for v1, the same for v2, and an empty entry. */
int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_bytes) {
    (void)port;
    REQUIRE(!flags && entry_bytes == sizeof *entry);
    bool roce = getenv("MOCK_VERBS_ROCE");
    if (index > (roce ? ROCE_GID : 0)) return ENODATA;
    *entry = (struct ibv_gid_entry){.gid_type = !roce        ? IBV_GID_TYPE_IB
                                                : index == 1 ? IBV_GID_TYPE_ROCE_V1
                                                             : IBV_GID_TYPE_ROCE_V2};
    entry->gid = index ? (union ibv_gid){.raw = {[10] = 0xff, 0xff, 192, 0, 2}}
                       : (union ibv_gid){.raw = {0xfe, 0x80}};
    entry->gid.raw[GID_NODE_BYTE] = (uint8_t)node_of(context);
    return 0;
}

int path_node(const struct ibv_ah_attr *path) {
    REQUIRE(path->port_num == ACTIVE_PORT);
    if (getenv("MOCK_VERBS_ROUTED"))
        REQUIRE(path->is_global && path->grh.dgid.raw[GID_NODE_BYTE] == path->dlid);
    if (!getenv("MOCK_VERBS_ROCE")) return path->dlid;
    REQUIRE(path->is_global && path->grh.hop_limit && path->grh.sgid_index == ROCE_GID);
    return path->grh.dgid.raw[GID_NODE_BYTE];
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *path) {
    struct ibv_ah *address = object_new(sizeof *address);
    *address = (struct ibv_ah){domain->context, domain, (uint32_t)path_node(path)};
    return address;
}

int ibv_destroy_ah(struct ibv_ah *address) {
    return object_free(address);
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *domain = object_new(sizeof *domain);
    domain->context = context;
    return domain;
}

int ibv_dealloc_pd(struct ibv_pd *domain) {
    for (int index = 0; index < REGIONS; index++)
        REQUIRE(!fabric->nodes[node_of(domain->context)].regions[index].key);
    return object_free(domain);
}

static size_t pages_bytes(const void *start, size_t bytes) {
    size_t page = (size_t)getpagesize();
    return ((uintptr_t)start % page + bytes + page - 1) / page * page;
}

static bool is_mapped(void *start, size_t bytes) {
    start = (void *)((uintptr_t)start & ~GPU_BIT);
    return !msync((char *)start - (uintptr_t)start % (size_t)getpagesize(),
                  pages_bytes(start, bytes), MS_ASYNC);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *domain, void *start, size_t bytes, int access) {
    static _Atomic uint32_t generation;
    REQUIRE(bytes && is_mapped(start, bytes));
    REQUIRE(!(access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) ||
            access & IBV_ACCESS_LOCAL_WRITE);
    errno = EFAULT;
    if ((uintptr_t)start & GPU_BIT && !getenv("MOCK_VERBS_PEER_MEMORY")) return NULL;
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    struct region *regions = fabric->nodes[node_of(domain->context)].regions;
    uint32_t index = 0;
    while (index < REGIONS && regions[index].key) index++;
    errno = ENOMEM;
    if (index == REGIONS || counts.registered + pages_bytes(start, bytes) > limit.rlim_cur)
        return NULL;
    counts.registered += pages_bytes(start, bytes);
    uint32_t key = ++generation * REGIONS + index;
    fabric_lock();
    if (counts.registered > counts.most_registered) counts.most_registered = counts.registered;
    regions[index] = (struct region){(uintptr_t)start, bytes, key, access};
    fabric_unlock();
    struct ibv_mr *region = object_new(sizeof *region);
    *region = (struct ibv_mr){domain->context, domain, start, bytes, index, key, key};
    return region;
}

/* A registration that outlived its pages could have sent old data. */
int ibv_dereg_mr(struct ibv_mr *region) {
    REQUIRE(is_mapped(region->addr, region->length));
    fabric_lock();
    fabric->nodes[node_of(region->context)].regions[region->handle].key = 0;
    fabric_unlock();
    counts.registered -= pages_bytes(region->addr, region->length);
    return object_free(region);
}

bool region_allows(int node, uint32_t key, uint64_t address, uint64_t bytes, int access) {
    const struct region *region = &fabric->nodes[node].regions[key % REGIONS];
    return key && region->key == key && (region->access & access) == access &&
           address >= region->address && address + bytes <= region->address + region->bytes;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct ibv_comp_channel *channel = object_new(sizeof *channel);
    *channel =
        (struct ibv_comp_channel){.context = context, .fd = node_open_channel(node_of(context))};
    return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    REQUIRE(!channel->refcnt);
    close(channel->fd);
    return object_free(channel);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *own,
                             struct ibv_comp_channel *channel, int vector) {
    struct node *node = &fabric->nodes[node_of(context)];
    counts.completion_queues++;
    REQUIRE(!node->handle && channel && !vector && entries <= MOST_ENTRIES);
    channel->refcnt++;
    fabric_lock();
    node->completions = fifo_new((uint32_t)entries, sizeof(struct completion));
    fabric_unlock();
    node->handle = object_new(sizeof *node->handle);
    *node->handle =
        (struct ibv_cq){.context = context, .channel = channel, .cq_context = own, .cqe = entries};
    return node->handle;
}

int ibv_destroy_cq(struct ibv_cq *queue) {
    struct node *node = &fabric->nodes[node_of(queue->context)];
    REQUIRE(!node->events_taken);
    for (uint32_t number = 1; number <= fabric->pair_count; number++)
        REQUIRE(fabric->pairs[number].node != node_of(queue->context) ||
                fabric->pairs[number].state == IBV_QPS_UNKNOWN);
    queue->channel->refcnt--;
    node->handle = NULL;
    return object_free(queue);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **queue, void **own) {
    struct node *node = &fabric->nodes[node_of(channel->context)];
    char event;
    if (read(channel->fd, &event, 1) != 1) return -1;
    node->events_taken++;
    counts.sleeps++;
    *queue = node->handle;
    *own = node->handle->cq_context;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *queue, unsigned count) {
    fabric->nodes[node_of(queue->context)].events_taken -= (int)count;
}

const char *ibv_wc_status_str(enum ibv_wc_status status) {
    return status == IBV_WC_WR_FLUSH_ERR ? "flushed" : "failed";
}
