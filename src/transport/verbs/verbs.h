/* The verbs transport, for InfiniBand and RoCE: reliable connections, made on first use. */
#pragma once

#include "transport/survey.h"
#include "transport/transport.h"
#include "transport/verbs/sizing.h"

extern const struct transport verbs_transport;

/* Once it is open: the links that this rank's locked memory, and its share of the device's queue
 * pairs, have room for. */
struct router_room verbs_room(void);

enum { PORT_NAME_TEXT = 72 };

struct verbs_port {
    char name[PORT_NAME_TEXT]; /* As in "mlx5_0:1". */
    uint32_t vendor, part;
    uint32_t queue_pairs, completions; /* The most that its device has, and that a queue holds. */
    bool ethernet, has_atomics, has_shared_queues;
    bool is_routed; /* All its packets need a global route header. */
    uint8_t number, gid_index;
    uint8_t reads_in_flight; /* That a queue pair may have, at either end. */
    uint16_t partition_index;
    /* Equal for ports that are as fast, and can be taken to be on the same network. */
    uint64_t network[3];
    char passed_over[REASON_TEXT]; /* Why; empty for a chosen port. */
    struct parameters parameters;  /* Ready for verbs_size. */
};

struct verbs_survey {
    struct verbs_port *ports; /* The caller frees it. */
    int count;
    struct verbs_port *rails[RAILS]; /* The chosen ones, if any. */
    int rail_count;
    char absence[REASON_TEXT]; /* If there are no ports, why. */
};

/* Lists this host's ports and says which a job would use. Needs only the settings, and fails only
 * if they or a device file are bad. Warns of slips in those files if `aloud`. */
int verbs_survey(bool aloud, struct verbs_survey *survey);
