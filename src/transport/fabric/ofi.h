/* This rank's libfabric objects. */
#pragma once

#include "transport/fabric/provider.h"
#include "transport/transport.h"

#include <rdma/fi_endpoint.h>

/* What all endpoints share. */
struct ofi {
    struct fi_info *info;
    struct fid_fabric *fabric;
    uint64_t key;
};

extern INTERNAL struct ofi ofi;

/* One endpoint's. A domain of its own lets the provider do without locks. */
struct port {
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *handle;
    int descriptor; /* Of `completions`, or -1 if the provider has none to sleep on. */
    size_t name_bytes;
    _Alignas(8) char name[ADDRESS_MAX];
};

/* The first also chooses the provider, and gives the directory this rank's address. */
int ofi_open(struct port *port);
void ofi_close(struct port *port);

/* Call once for a rank. A NULL name is looked up in the directory. */
fi_addr_t ofi_address_of(const struct port *port, int rank, const void *name);

/* Something that the provider has been given to do. */
struct operation {
    struct fi_context2 context;                                          /* The provider's own. */
    size_t received;                                                     /* Bytes, for a receive. */
    void (*completed)(struct operation *operation, const char *failure); /* NULL: it went well. */
};

/* Lets the provider work, and completes operations. True if there were any. */
bool ofi_poll(const struct port *port);

/* True if the descriptor will become readable when there is next something to do. */
bool ofi_prepare_to_sleep(const struct port *port);
