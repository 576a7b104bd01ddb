/* Which transports the settings btl, pml and mtl allow between them. */
#include "base/settings.h"

#include <string.h>

static bool listed(const char *transport) {
    return settings_subset_has("transports", transport);
}

static bool names_an_interface(void) {
    const char *text = settings.fabric_interface;
    return !strchr(text, '^') && text[strspn(text, ", \t")] &&
           (settings_subset_has("fabric_interface", "ofi") ||
            settings_subset_has("fabric_interface", "psm") ||
            settings_subset_has("fabric_interface", "psm2"));
}

/* As in Open MPI, btl has no say once pml or mtl has chosen. */
static bool asks_for_fabric(void) {
    if (listed("fabric") && !listed("tcp") && !listed("verbs")) return true;
    if (!settings_subset_has("messaging", "cm")) return false;
    return names_an_interface() ||
           !(settings_subset_has("messaging", "ob1") || settings_subset_has("messaging", "ucx"));
}

bool settings_allow_transport(const char *name) {
    if (!strcmp(name, "shm")) return listed(name);
    return !strcmp(name, "fabric") ? asks_for_fabric() : listed(name) && !asks_for_fabric();
}
