/* What a job would ask of the networks and get from them on this host. It needs the settings but no
 * job, so tools use it too. */
#pragma once

#include "base/compiler.h"

enum { REASON_TEXT = 256 };

/* How a job's ranks are spread over its hosts. */
struct spread {
    int ranks, hosts;
    int fewest, most, on_first_host;
};

/* Apart from the limits it is the same on all ranks, so that they size their queues alike. */
struct verbs_demand {
    int peers;           /* The most that any rank connects to directly. */
    size_t locked_limit; /* Bytes for each rank; SIZE_MAX if there is no limit. */
    /* Each of these may be 0. */
    int remote_peers, routed_peers; /* What the router goes by, and what it leaves a gateway. */
    int degree, hops, local_peers;  /* Of the routes, and what they leave any other rank. */
    int sharers, gateways;          /* Ranks on one device, and those of them that relay. */
    uint32_t device_queue_pairs, device_completions;
    bool lacks_shared_queues;
};

/* Leaves the device's limits unknown. */
struct verbs_demand verbs_demand_of(struct spread spread, size_t locked_limit);

/* The hard limit, to which verbs raises the soft one. */
size_t verbs_locked_limit(void);

/* What `router=auto` makes of a rank that would have this many peers on other hosts, and may hold
 * this many descriptors. `fits` says whether their queues would fit in locked memory. */
bool router_is_needed(int remote_peers, size_t descriptors, bool fits);

/* In a job that needs the router, the direct links that a rank may have beside those for relaying.
 */
int router_direct_budget(size_t descriptors);

/* What a rank's network has room for. */
struct router_room {
    bool fits;         /* A link to every peer. */
    int direct_budget; /* Or else so many beside those for relaying, */
    int gateways;      /* with so many ranks of a host relaying. */
};

struct network_preview {
    char title[REASON_TEXT];
    unsigned window_kinds;
};

/* What a job would get from these libraries. They fail, saying why, if it would not use them. */
int fabric_survey(bool between_hosts, struct network_preview *preview);
int ucx_survey(bool between_hosts, struct network_preview *preview);

/* What verbs sets aside for one rank. Amounts of memory are bytes. */
struct verbs_needs {
    int direct_budget, gateways; /* With the router: as many as the queues have room for. */
    size_t queue_pairs_per_peer; /* There is one more, for setting up connections. */
    size_t registered_at_start, registered_per_peer;
    size_t registered_at_most; /* With all peers, full pools and every ring; not `rdma_bytes`. */
    size_t rdma_bytes;         /* Of the program's own memory that may be registered at a time. */
    /* Registered and the driver's together: with one peer, and with all. */
    size_t locked_to_start, locked_at_most;
    bool fits;        /* That many peers can connect within the demand's limits. */
    bool direct_fits; /* So could all, without the router. */
};

/* On the chosen port, or else on an unlisted device. */
struct verbs_preview {
    char absence[REASON_TEXT]; /* If there are no ports, why. */
    struct verbs_needs needs;
    unsigned window_kinds;
};

/* Notes each port with why it is passed over or "", and each derived setting with its source. Those
 * are then the settings' values. */
typedef void survey_note(const char *name, const char *value, const char *remark);
int verbs_preview(struct verbs_demand demand, survey_note *port, survey_note *setting,
                  struct verbs_preview *preview);
