/* This host's RDMA adapters, as sysfs shows them. It needs the settings but no job. */
#pragma once

#include "transport/transport.h"

/* In order of preference. */
enum adapter_kind {
    ADAPTER_SLINGSHOT,
    ADAPTER_EFA,
    ADAPTER_OMNI_PATH,
    ADAPTER_INFINIBAND,
    ADAPTER_TRUE_SCALE,
    ADAPTER_ROCE,
    ADAPTER_IWARP,
    ADAPTER_NONE,
};

struct adapter {
    char name[64];
    enum adapter_kind kind;
    int gigabits;     /* Of its fastest active port, or 0 if it does not say. */
    bool is_near;     /* To a processor that this process may use. */
    bool is_emulated; /* As Soft-RoCE is. */
    bool is_mellanox; /* From Connect-IB on, whose atomics are all that UCX needs. */
};

enum { ADAPTERS_MAX = 64 };

struct adapters {
    int count;
    struct adapter at[ADAPTERS_MAX]; /* Those with an active port, the best first. */
};

void adapters_survey(struct adapters *adapters);

static inline enum adapter_kind adapters_best_kind(const struct adapters *adapters) {
    return adapters->count ? adapters->at->kind : ADAPTER_NONE;
}

const char *adapter_kind_name(enum adapter_kind kind);

/* The providers of libfabric for a kind, best first. NULL for those that UCX and verbs serve. */
const char *adapter_kind_providers(enum adapter_kind kind);

/* The one that a port or a domain is named after, as with mlx5_0:1 or rdmap0s6-rdm. Or NULL. */
const struct adapter *adapters_find(const struct adapters *adapters, const char *name);

/* Shares ports or domains that are all on one network among the host's ranks. Gives the indexes of
 * this rank's rails, the nearest first, and returns how many. */
int adapters_deal(const struct adapters *adapters, const char *const *names, int count,
                  int rails[RAILS]);

/* Applies the setting rma_adapter to what a network offers, and to the part that it is trusted
 * with.
 */
unsigned adapter_window_kinds(unsigned offered, unsigned trusted);
