/* Stands in for the libraries' transports in a build that leaves them out. */
#include "base/error.h"
#include "base/parts.h"
#include "base/settings.h"
#include "transport/adapters.h"
#include "transport/fabric/fabric.h"
#include "transport/ucx/ucx.h"

#if !HAVE_FABRIC
int fabric_survey(bool between_hosts, struct network_preview *preview) {
    (void)between_hosts, (void)preview;
    return FAIL(SL_ERR_OTHER, "this Sluice was built without libfabric");
}

static int refuse_fabric(const struct transport_host *host, bool *used) {
    (void)host;
    struct adapters adapters;
    adapters_survey(&adapters);
    *used = settings_wish("fabric") == WISH_NONE &&
            adapter_kind_providers(adapters_best_kind(&adapters));
    return *used || settings_wish("fabric") == WISH_ONLY ? fabric_survey(true, NULL) : SL_SUCCESS;
}

const struct transport fabric_transport = {.name = "fabric", .open = refuse_fabric};
#endif

#if !HAVE_UCX
int ucx_survey(bool between_hosts, struct network_preview *preview) {
    (void)between_hosts, (void)preview;
    return FAIL(SL_ERR_OTHER, "this Sluice was built without UCX");
}

static int refuse_ucx(const struct transport_host *host, bool *used) {
    (void)host;
    *used = settings_wish("ucx") == WISH_PREFERRED;
    return settings_wish("ucx") > WISH_NONE ? ucx_survey(true, NULL) : SL_SUCCESS;
}

const struct transport ucx_transport = {.name = "ucx", .open = refuse_ucx};
#endif
