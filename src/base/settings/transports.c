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

static bool names(const char *text, const char *subset, const char *choice) {
    return !strchr(text, '^') && text[strspn(text, ", \t")] && settings_subset_has(subset, choice);
}

static bool names_an_interface(void) {
    return names(settings.fabric_interface, "fabric_interface", "ofi") ||
           names(settings.fabric_interface, "fabric_interface", "psm") ||
           names(settings.fabric_interface, "fabric_interface", "psm2");
}

/* No Open MPI has such a btl. */
static bool btl_names_ucx(void) {
    return names(settings.transports, "transports", "ucx");
}

static bool messaging_needs_fabric(void) {
    if (!settings_subset_has("messaging", "cm")) return false;
    return names_an_interface() ||
           !(settings_subset_has("messaging", "ob1") || settings_subset_has("messaging", "ucx"));
}

/* As in Open MPI, btl has no say once pml or mtl has chosen. */
static bool btl_decides(void) {
    return (settings_subset_has("messaging", "ob1") || btl_names_ucx()) &&
           !messaging_needs_fabric();
}

bool settings_leave_out_transport(const char *name) {
    if (listed(name)) return false;
    if (!strchr(settings.transports, '^'))
        return btl_decides() &&
               (listed("tcp") || listed("verbs") || listed("fabric") || listed("ucx"));
    if (strcmp(name, "tcp") != 0) return spells(name);
    return btl_decides() && !spells("openib");
}

/* The library that is to be the only network, or NULL. */
static const char *required_library(void) {
    if (messaging_needs_fabric()) return "fabric";
    if (!settings_leave_out_transport("tcp") || !settings_leave_out_transport("verbs")) return NULL;
    return btl_names_ucx() ? "ucx" : listed("fabric") ? "fabric" : NULL;
}

/* Whoever leaves out verbs wants the adapter left alone. */
enum wish settings_wish(const char *transport) {
    bool is_fabric = !strcmp(transport, "fabric"), is_ucx = !strcmp(transport, "ucx");
    const char *required = strcmp(transport, "shm") != 0 ? required_library() : NULL;
    if (required) return !strcmp(transport, required) ? WISH_ONLY : WISH_NEVER;
    if (settings_leave_out_transport(transport)) return WISH_NEVER;
    if (is_ucx && (btl_names_ucx() || names(settings.messaging, "messaging", "ucx")))
        return WISH_PREFERRED;
    if (!is_fabric && !is_ucx) return WISH_NONE;
    bool allowed = is_ucx ? settings_subset_has("messaging", "ucx")
                          : settings_subset_has("messaging", "cm") &&
                                settings_subset_has("fabric_interface", "ofi");
    return allowed && !settings_leave_out_transport("verbs") ? WISH_NONE : WISH_NEVER;
}
