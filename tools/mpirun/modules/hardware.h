/* This host's cores, caches and packages, as far as this process may use them. */
#pragma once

#include "boot/boot.h"
#include "boot/processors.h"
#include "launch.h"

#include <sched.h>

struct processor_set {
    cpu_set_t words[PROCESSOR_SETS];
};

struct hardware_module {
    /* At least 1. */
    int (*count)(const char *object);
    /* `turn` counts the ranks that are bound alike.
     * `list` is the rank's entry from a rank file or the binding's list, or "". Returns NULL, or
     * what is wrong. */
    const char *(*choose)(const struct binding *binding, int turn, const char *list,
                          struct processor_set *chosen);
    /* Cuts the host into compact shares that differ by at most a core, or if there are too few of
     * those, by a thread. They stay empty if there are too few threads. */
    void (*share)(int ranks, struct processor_set *shares);
    /* Sorts the sets, so that they go round this kind of object. */
    void (*renumber)(const char *object, int ranks, struct processor_set *sets);
    /* These two bind this process, and return as `choose` does. Either list may be empty. */
    const char *(*restrict_to)(const char *cores, const char *excluded_processors);
    /* With no list of NUMA nodes, to those of the processors, which may be NULL. */
    const char *(*bind_memory)(bool interleaves, const char *nodes, const cpu_set_t *processors);
    struct seat (*locate)(const struct processor_set *set);
    void (*describe)(const struct processor_set *set, char *text, size_t room);
};
