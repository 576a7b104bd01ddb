/* Loading libfabric, and choosing among its providers. */
#pragma once

#include "transport/transport.h"

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#define EACH_FABRIC_FUNCTION(X) X(version) X(getinfo) X(dupinfo) X(freeinfo) X(fabric) X(strerror)

/* The rest of the interface is inline, and goes through the objects that these make. */
struct libfabric {
#define DECLARE(name) __typeof__(fi_##name) *name;
    EACH_FABRIC_FUNCTION(DECLARE)
#undef DECLARE
};

extern INTERNAL struct libfabric libfabric;

/* Sets the variables that tell providers of this job. Withdraw them once the transport is open, or
 * a job that this rank starts would take them for the user's. */
void provider_describe_job(void);
void provider_withdraw_job(void);

struct provider {
    struct fi_info *rails[RAILS];
    int rail_count;
    unsigned rdma_kinds, window_kinds;
    bool wakes; /* Its descriptor can be slept on. */
    char title[256];
};

/* Whether the settings ask for libfabric, or this host's adapter needs it. */
bool provider_is_wanted(void);

/* Loads the library. */
int provider_choose(bool between_hosts, struct provider *chosen);
void provider_free(struct provider *provider);

/* A number that only this job's ranks know, and that does not give its secret away. */
uint64_t provider_job_key(void);
