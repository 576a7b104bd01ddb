/* Which transports the settings btl, pml and mtl allow between them.
 *
 * Recipes for Open MPI leave out its components so that another, mostly UCX, carries the messages.
 * So a list forces a way only by naming a network, or by leaving one out under our own name. */
#include "base/settings.h"
#include "base/word.h"

#include <string.h>

static bool listed(const char *transport) {
    return settings_subset_has("transports", transport);
}

/* Whether the list has this very spelling. */
static bool spells(const char *name) {
    struct word rest = word_of(settings.transports), word;
    while (word_next(&rest, "^, \t\r\n", &word))
        if (word_choice(name, word) >= 0) return true;
    return false;
}

static bool names_an_interface(void) {
    const char *text = settings.fabric_interface;
    return !strchr(text, '^') && text[strspn(text, ", \t")] &&
           (settings_subset_has("fabric_interface", "ofi") ||
            settings_subset_has("fabric_interface", "psm") ||
            settings_subset_has("fabric_interface", "psm2"));
}

static bool messaging_needs_fabric(void) {
    if (!settings_subset_has("messaging", "cm")) return false;
    return names_an_interface() ||
           !(settings_subset_has("messaging", "ob1") || settings_subset_has("messaging", "ucx"));
}

/* As in Open MPI, btl has no say once pml or mtl has chosen. */
static bool btl_decides(void) {
    return settings_subset_has("messaging", "ob1") && !messaging_needs_fabric();
}

bool settings_leave_out_transport(const char *name) {
    if (listed(name)) return false;
    if (!strchr(settings.transports, '^'))
        return btl_decides() && (listed("tcp") || listed("verbs") || listed("fabric"));
    if (strcmp(name, "tcp") != 0) return spells(name);
    return btl_decides() && !spells("openib");
}

static bool asks_for_fabric(void) {
    return messaging_needs_fabric() || (listed("fabric") && settings_leave_out_transport("tcp") &&
                                        settings_leave_out_transport("verbs"));
}

bool settings_allow_transport(const char *name) {
    if (!strcmp(name, "fabric")) return asks_for_fabric();
    return !settings_leave_out_transport(name) && (!strcmp(name, "shm") || !asks_for_fabric());
}
