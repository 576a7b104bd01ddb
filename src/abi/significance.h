/* Where a parameter matters (`if NAME` in a table is is_NAME), and the array lengths that follow
 * from a communicator (`[NAME]` is count_NAME). */
#pragma once

#include "comm/topology.h"
#include "datatype/op.h"

static inline bool is_root(const struct comm *comm, int root) {
    return root == (comm_is_inter(comm) ? SL_ROOT : comm->rank);
}

/* In the group that the root gathers from or scatters to. */
static inline bool is_member(const struct comm *comm, int root) {
    (void)comm;
    return root >= 0;
}

static inline bool is_involved(const struct comm *comm, int root) {
    return is_member(comm, root) || is_root(comm, root);
}

static inline bool is_leader(const struct comm *comm, int leader) {
    return comm->rank == leader;
}

static inline bool is_not_first(const struct comm *comm) {
    return comm->rank > 0;
}

static inline bool is_combining(const struct op *op) {
    return op != OP(NO_OP);
}

static inline bool is_weighted(const struct comm *comm) {
    return comm->topology->dist.weighted;
}

static inline int count_peers(const struct comm *comm) {
    return comm->addressable;
}

static inline int count_members(const struct comm *comm) {
    return comm->size;
}

static inline int count_dimensions(const struct comm *comm) {
    return comm->topology->cart.dimensions;
}

static inline int count_sources(const struct comm *comm) {
    return comm->topology ? comm->topology->in_count : 0;
}

static inline int count_destinations(const struct comm *comm) {
    return comm->topology ? comm->topology->out_count : 0;
}

static inline bool is_sending(const struct comm *comm) {
    return count_destinations(comm) > 0;
}

static inline bool is_receiving(const struct comm *comm) {
    return count_sources(comm) > 0;
}
