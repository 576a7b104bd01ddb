/* Loading UCX, and what can be expected of it on this host. */
#include "base/environment.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/word.h"
#include "boot/boot.h"
#include "os/thread.h"
#include "transport/adapters.h"
#include "transport/ucx/state.h"
#include "transport/ucx/ucx.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* UCX keeps registrations in a cache, and divides each operation among its rails. */
enum { LONGEST_REGION = 16 << 20 };

struct ucp_library ucp;
struct ucx_state ucx;

static struct default_variable variables[] = {
    /* Or it takes SIGHUP and the signals of a crash from the program as it is loaded, */
    {"UCX_HANDLE_ERRORS", "none", false},
    {"UCX_DEBUG_SIGNO", "0", false},
    /* and moves long messages through one adapter. */
    {"UCX_MAX_RMA_RAILS", "2", false},
    {0}};

/* Never unloaded: it hooks the calls that unmap memory. */
static bool load_library(void) {
    environment_set_defaults(variables);
    struct adoption adoption = thread_adoption_begin();
    void *library = dlopen(settings.ucx_library, RTLD_LAZY);
    thread_adoption_end(&adoption);
    environment_withdraw(variables);
#define FIND(name) &&(ucp.name = dlsym(library, "ucp_" #name))
    if (library EACH_UCP_FUNCTION(FIND) &&
        (ucp.status_string = dlsym(library, "ucs_status_string")))
        return true;
    return FAIL(false, "cannot load UCX 1.12 or later (%s); set ucx_library to its path",
                dlerror());
}

enum ucx_verdict ucx_load(bool between_hosts) {
    struct adapters adapters;
    adapters_survey(&adapters);
    enum adapter_kind kind = adapters_best_kind(&adapters);
    ucx.has_adapter = kind == ADAPTER_INFINIBAND || kind == ADAPTER_ROCE;
    ucx.is_emulated = ucx.has_adapter && adapters.at->is_emulated;
    if (settings_wish("ucx") <= (ucx.has_adapter ? WISH_NEVER : WISH_NONE))
        return FAIL(UCX_UNWANTED,
                    "used for InfiniBand and RoCE, or when asked for, as with --mca pml ucx");
    if (!load_library()) return UCX_MISSING;
    snprintf(ucx.title, sizeof ucx.title, "UCX %s", ucp.get_version_string());
    /* Within a host, peers map the memory that UCX has allocated. On other adapters than these it
     * has the target carry out atomics, and on Soft-RoCE they fail. */
    bool maps = !between_hosts && !ucx.has_adapter;
    unsigned data = RDMA_GET | RDMA_PUT | RDMA_FLUSH,
             trusted = (maps || ucx.has_adapter ? data : 0) |
                       (maps || (ucx.has_adapter && adapters.at->is_mellanox) ? RDMA_ATOMICS : 0),
             kinds = adapter_window_kinds(data | RDMA_ATOMICS, trusted);
    /* Fragments beat the kernel's copy, and UCX's RDMA over TCP (ucx/stream-large). */
    bool copies =
        !ucx.has_adapter && !strcmp(setting_source(settings_find("ucx_copy_limit")), "default");
    ucx.facts = (struct transport_facts){
        .memory_kinds = MEMORY_HOST,
        .rdma_kinds = data | kinds,
        .window_kinds = kinds,
        .allocates = maps && kinds,
        .rdma_threshold = copies ? SIZE_MAX : (size_t)settings.ucx_copy_limit + 1,
        .longest_region = LONGEST_REGION,
        .message_nanoseconds = 1200,
        .byte_picoseconds = 80,
        .endpoints = ENDPOINTS};
    return UCX_READY;
}

int ucx_checked(ucs_status_t status, const char *call) {
    if (status == UCS_OK) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "cannot start %s: %s says '%s'. Check `ulimit -l`, UCX_TLS and UCX_NET_DEVICES, or "
                "set UCX_LOG_LEVEL=diag to learn more",
                ucx.title, call, ucp.status_string(status));
}

/* UCX starts without the devices that it cannot open, and takes TCP in their place without a word.
 * Lines like "resource 2 : md 1 dev 1 flags -- rc_mlx5/mlx5_0:1" list what it has. */
static int check_devices(void) {
    char *report = NULL;
    size_t bytes;
    FILE *stream = must_have(open_memstream(&report, &bytes));
    ucp.context_print_info(ucx.context, stream);
    fclose(stream);
    struct adapters adapters;
    adapters_survey(&adapters);
    bool has_network = false, has_adapter = false;
    for (char *next = report, device[64]; (next = strstr(next, " resource ")); next++) {
        if (sscanf(next, "%*[^/]/%63s", device) != 1) continue;
        has_adapter |= adapters_find(&adapters, device) != NULL;
        has_network |= strncmp(device, "memory", strlen("memory")) != 0 &&
                       word_choice("cuda rocm_cpy rocm_ipc", word_of(device)) < 0;
    }
    free(report);
    bool needs_adapter = ucx.has_adapter && !getenv("UCX_TLS") && !getenv("UCX_NET_DEVICES");
    if (needs_adapter ? has_adapter : has_network || job.host_count == 1) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "%s has opened no %s; check `ulimit -l`, UCX_TLS and UCX_NET_DEVICES against "
                "`ucx_info -d`",
                ucx.title, needs_adapter ? "RDMA adapter" : "network device");
}

/* Without an adapter, UCX would only stage the data as we do. */
static bool reads_gpus(void) {
    ucp_context_attr_t facts = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    return gpus.possible && settings.gpu_rdma == GPU_SUPPORT_ON && ucx.has_adapter &&
           ucp.context_query(ucx.context, &facts) == UCS_OK &&
           facts.memory_types & (1U << UCS_MEMORY_TYPE_CUDA | 1U << UCS_MEMORY_TYPE_ROCM);
}

int ucx_make_context(void) {
    ucp_params_t wanted = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP |
                    (ucx.facts.rdma_kinds & RDMA_ATOMICS ? UCP_FEATURE_AMO64 : 0),
        .mt_workers_shared = true,
        .estimated_num_eps = (size_t)job.size,
        .estimated_num_ppn = (size_t)job.local_size};
    ucp_config_t *configuration;
    environment_set_defaults(variables);
    struct adoption adoption = thread_adoption_begin();
    int error = ucx_checked(ucp.config_read(NULL, NULL, &configuration), "ucp_config_read");
    if (!error) {
        error = ucx_checked(
            ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted, configuration, &ucx.context),
            "ucp_init");
        ucp.config_release(configuration);
    }
    thread_adoption_end(&adoption);
    environment_withdraw(variables);
    if (!error && reads_gpus()) ucx.facts.memory_kinds |= MEMORY_DEVICE;
    return error ? error : check_devices();
}

int ucx_survey(bool between_hosts, struct network_preview *preview) {
    if (ucx_load(between_hosts) != UCX_READY) return SL_ERR_OTHER;
    snprintf(preview->title, sizeof preview->title, "%s", ucx.title);
    preview->window_kinds = ucx.facts.window_kinds;
    return SL_SUCCESS;
}
