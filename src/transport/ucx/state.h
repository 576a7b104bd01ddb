/* What the transport's own files share. */
#pragma once

#include "transport/datagram.h"

#include <ucp/api/ucp.h>

/* clang-format off */
#define EACH_UCP_FUNCTION(X) \
    X(get_version_string) X(config_read) X(config_release) X(init_version) X(cleanup) \
    X(context_query) X(context_print_info) X(dt_create_generic) X(dt_destroy) \
    X(worker_create) X(worker_destroy) X(worker_query) X(worker_release_address) \
    X(worker_set_am_recv_handler) X(worker_progress) X(worker_get_efd) X(worker_arm) \
    X(ep_create) X(ep_print_info) X(ep_flush_nbx) X(am_send_nbx) X(request_free) \
    X(mem_map) X(mem_unmap) X(mem_query) X(rkey_pack) X(rkey_buffer_release) X(ep_rkey_unpack) \
    X(rkey_ptr) X(rkey_destroy) X(put_nbx) X(get_nbx) X(atomic_op_nbx)
/* clang-format on */

struct ucp_library {
#define DECLARE(name) __typeof__(ucp_##name) *name;
    EACH_UCP_FUNCTION(DECLARE)
#undef DECLARE
    __typeof__(ucs_status_string) *status_string;
};

extern INTERNAL struct ucp_library ucp;

struct ucx_endpoint {
    _Alignas(2 * CACHE_LINE) ucp_worker_h worker;
    int descriptor;
    struct buffer address;
};

struct ucx_state {
    ucp_context_h context;
    struct transport_facts facts;
    bool has_adapter, is_emulated;
    char title[32];
    struct ucx_endpoint endpoints[ENDPOINTS];
};

extern INTERNAL struct ucx_state ucx;

/* library.c: whether a job would use UCX, saying why if not. Fills in the facts and the title. */
enum ucx_verdict { UCX_READY, UCX_UNWANTED, UCX_MISSING };
enum ucx_verdict ucx_load(bool between_hosts);
int ucx_make_context(void);
/* Records the status of a call that starts something, if it has failed. */
int ucx_checked(ucs_status_t status, const char *call);

/* rdma.c */
bool ucx_register(struct region *region);
void ucx_release(struct region *region);
bool ucx_open_key(struct link *link, struct remote_key *remote, const void *packed);
void ucx_close_key(struct remote_key remote);
enum rdma_status ucx_start_rdma(struct link *link, struct rdma *rdma);
