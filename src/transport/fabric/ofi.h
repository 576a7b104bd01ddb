/* This rank's libfabric objects. */
#pragma once

#include "transport/fabric/provider.h"

#include <rdma/fi_endpoint.h>

struct ofi {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *port;
    int descriptor; /* Of `completions`, or -1 if the provider has none to sleep on. */
    uint64_t key;
};

extern INTERNAL struct ofi ofi;

/* Also gives the directory this rank's address. */
int ofi_open(void);
void ofi_close(void);

/* Call once for a rank. */
fi_addr_t ofi_address_of(int rank);

/* Something that the provider has been given to do. */
struct operation {
    struct fi_context2 context;                                          /* The provider's own. */
    size_t received;                                                     /* Bytes, for a receive. */
    void (*completed)(struct operation *operation, const char *failure); /* NULL: it went well. */
};

/* Lets the provider work, and completes operations. True if there were any. */
bool ofi_poll(void);

/* True if the descriptor will become readable when there is next something to do. */
bool ofi_prepare_to_sleep(void);
