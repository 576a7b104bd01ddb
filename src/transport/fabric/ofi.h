/* This rank's libfabric objects, and what the transport's own files share. */
#pragma once

#include "transport/datagram.h"
#include "transport/fabric/provider.h"

#include <rdma/fi_endpoint.h>

/* One endpoint's. A domain of its own lets the provider do without locks. */
struct port {
    _Alignas(2 * CACHE_LINE) int number;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *handle;
    int descriptor; /* Of `completions`, or -1 if the provider has none to sleep on. */
    char *receives;
    struct list unposted; /* Receives. */
    struct list put_off;  /* RDMA. */
    size_t name_bytes;
    _Alignas(8) char name[256];
};

struct ofi {
    struct provider provider;
    struct transport_facts facts;
    uint64_t key;             /* Leads every datagram, so that an outsider's are dropped. */
    atomic_size_t registered; /* Bytes, apart from windows. */
    struct port ports[TRANSPORT_ENDPOINTS];
};

extern INTERNAL struct ofi ofi;

/* Something that the provider has been given to do. */
struct operation {
    struct fi_context2 context;                                          /* The provider's own. */
    size_t received;                                                     /* Bytes, for a receive. */
    void (*completed)(struct operation *operation, const char *failure); /* NULL: it went well. */
};

/* ofi.c. Opening leaves what it made for closing, even if it fails. */
int ofi_open(int endpoint);
void ofi_close(struct port *port);
uint64_t ofi_connect(const struct datagram_connection *connection, const void *name, size_t bytes);
/* Lets the provider work, and completes operations. True if there were any. */
bool ofi_poll(const struct port *port);
int ofi_prepare_to_sleep(int endpoint);

/* receive.c */
int fabric_open_receives(struct port *port);
/* Posts the receives that have been read. */
void fabric_post_receives(struct port *port);

/* rdma.c */
bool fabric_register(struct region *region);
void fabric_release(struct region *region);
enum rdma_status fabric_start_rdma(struct link *link, struct rdma *rdma);
/* True if any that the provider had put off has started. */
bool fabric_retry_rdma(struct port *port);
