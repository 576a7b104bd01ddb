#include "transport/verbs/rdma/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <glob.h>

struct verbs_library ibv;

/* Never unloaded, like the drivers that it loads in turn. */
int library_load(void) {
    if (ibv.query_gid) return SL_SUCCESS;
    glob_t devices;
    if (glob("/dev/infiniband/uverbs*", GLOB_NOSORT, NULL, &devices))
        return FAIL(SL_ERR_OTHER, "there is no RDMA device in /dev/infiniband");
    globfree(&devices);
    void *library = dlopen("libibverbs.so.1", RTLD_NOW);
    if (library) ibv.data_in_order = dlsym(library, "ibv_query_qp_data_in_order");
#define FIND_VERB(name) &&(ibv.name = dlsym(library, "ibv_" #name))
    if (library EACH_VERB(FIND_VERB) && (ibv.query_gid = dlsym(library, "_ibv_query_gid_ex")))
        return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER, "cannot load libibverbs of rdma-core 32 or later: %s", dlerror());
}

int library_query_port(struct ibv_context *context, uint8_t number, struct ibv_port_attr *port) {
    *port = (struct ibv_port_attr){0}; /* The exported function fills only the older fields. */
    return ibv.query_port(context, number, (struct _compat_ibv_port_attr *)port);
}

int library_query_gid(struct ibv_context *context, uint8_t number, int index,
                      struct ibv_gid_entry *entry) {
    return ibv.query_gid(context, number, (uint32_t)index, entry, 0, sizeof *entry);
}
