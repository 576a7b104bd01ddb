/* Stands in for transport/fabric in a build that leaves it out. */
#include "base/error.h"
#include "base/parts.h"
#include "transport/fabric/fabric.h"

#if !HAVE_FABRIC

static const char ABSENT[] = "this Sluice was built without libfabric";

int fabric_survey(char *text, size_t room) {
    (void)text, (void)room;
    return FAIL(SL_ERR_OTHER, "%s", ABSENT);
}

static int refuse(const struct transport_host *host, bool *used) {
    (void)host;
    *used = false;
    if (!transport_is_needed("fabric")) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER, "%s, which the settings pml, mtl or btl ask for", ABSENT);
}

const struct transport fabric_transport = {.name = "fabric", .open = refuse};

#endif
