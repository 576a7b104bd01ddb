/* The registry of representations. */
#include "io/representation.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static const struct representation external32 = {.name = "external32"};
/* The standard leaves this one to us, and the native form is the quickest. */
static const struct representation internal = {.name = "internal"};
static struct representation *registered;

static bool look_up(const char *name, const struct representation **found) {
    for (*found = registered; *found; *found = (*found)->next)
        if (strcmp(name, (*found)->name) == 0) return true;
    if (strcasecmp(name, external32.name) == 0) *found = &external32;
    if (strcasecmp(name, internal.name) == 0) *found = &internal;
    return *found || strcasecmp(name, "native") == 0;
}

int representation_find(const char *name, const struct representation **representation) {
    if (look_up(name, representation)) return SL_SUCCESS;
    return FAIL(SL_ERR_UNSUPPORTED_DATAREP,
                "the representation \"%.128s\" is not \"native\", \"internal\", \"external32\" or "
                "a registered one",
                name);
}

const char *representation_name(const struct representation *representation) {
    return representation ? representation->name : "native";
}

bool representation_converts(const struct representation *representation) {
    return representation && representation != &internal;
}

int representation_register(const struct representation *description) {
    const struct representation *existing;
    size_t length = strlen(description->name);
    if (!length || length >= SL_MAX_DATAREP_STRING)
        return FAIL(SL_ERR_ARG, "the name has %zu characters, but needs from 1 to %d", length,
                    SL_MAX_DATAREP_STRING - 1);
    if (look_up(description->name, &existing))
        return FAIL(SL_ERR_DUP_DATAREP, "there is already a representation \"%s\"",
                    description->name);
    struct representation *copy = allocate_bytes(sizeof *copy + length + 1, "representations");
    if (!copy) return SL_ERR_NO_MEM;
    *copy = *description;
    copy->name = memcpy(copy + 1, description->name, length + 1);
    copy->next = registered;
    registered = copy;
    return SL_SUCCESS;
}

void representations_finalize(void) {
    while (registered) {
        struct representation *first = registered;
        registered = first->next;
        free(first);
    }
}
