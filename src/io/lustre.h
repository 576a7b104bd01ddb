/* How Lustre stripes a file over its servers, which its attribute `lustre.lov` says. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct striping {
    int64_t unit,
        factor; /* A stripe's bytes, and the servers that take turns; 0 for the default. */
    int64_t first_device; /* Or -1. */
};

/* Creates an empty file with this striping, if its folder is on Lustre and it does not exist. */
bool lustre_create(const char *path, mode_t permissions, struct striping striping);

/* Leaves it as it is if the file's striping changes along its length. */
void lustre_read_striping(int descriptor, struct striping *striping);
