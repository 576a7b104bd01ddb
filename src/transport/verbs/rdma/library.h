/* libibverbs, loaded when a job may use it. Its inline functions need no loading. */
#pragma once

#include "base/compiler.h"

#include <infiniband/verbs.h>

/* clang-format off */
#define EACH_VERB(X) \
    X(get_device_list) X(free_device_list) X(open_device) X(close_device) X(query_device) \
    X(query_port) X(alloc_pd) X(dealloc_pd) X(reg_mr) X(dereg_mr) X(create_comp_channel) \
    X(destroy_comp_channel) X(create_cq) X(destroy_cq) X(get_cq_event) X(ack_cq_events) \
    X(create_srq) X(destroy_srq) X(create_qp) X(modify_qp) X(destroy_qp) X(create_ah) \
    X(destroy_ah) X(wc_status_str) X(query_pkey) X(get_async_event) X(ack_async_event) \
    X(event_type_str)
/* clang-format on */

struct verbs_library {
#define DECLARE_VERB(name) __typeof__(ibv_##name) *name;
    EACH_VERB(DECLARE_VERB)
    __typeof__(_ibv_query_gid_ex) *query_gid;
    /* NULL in a library that is too old to say. */
    int (*data_in_order)(struct ibv_qp *pair, enum ibv_wr_opcode operation, uint32_t flags);
};

extern INTERNAL struct verbs_library ibv;

/* Fills `ibv` unless that has been done. Fails quickly on a host with no device. */
int library_load(void);

/* These return 0 or an errno. */
int library_query_port(struct ibv_context *context, uint8_t number, struct ibv_port_attr *port);
int library_query_gid(struct ibv_context *context, uint8_t number, int index,
                      struct ibv_gid_entry *entry);
