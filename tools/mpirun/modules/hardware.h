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
     * `list` is the rank's entry from a rank file, or "". Returns NULL, or what is wrong. */
    const char *(*choose)(const struct binding *binding, int turn, const char *list,
                          struct processor_set *chosen);
    /* Cuts the host into compact shares that differ by at most a core, or if there are too few of
     * those, by a thread. False if there are too few threads. */
    bool (*share)(int ranks, struct processor_set *shares);
    struct seat (*locate)(const struct processor_set *set);
    void (*describe)(const struct processor_set *set, char *text, size_t room);
};
