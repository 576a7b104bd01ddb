/* What PMI-1, PMI-2 and PMIx have in common: a store of values that all ranks can reach. */
#pragma once

#include "boot/wire.h"

struct store {
    /* Whether the environment says that the launcher has a store of this kind. */
    bool (*offered)(void);
    /* Sets the rank, size, appnum and universe_size of `job`. */
    int (*open)(void);
    void (*close)(void);
    /* Keys are short words, and each rank has its own. Others may get a value after a fence. */
    int (*put)(const char *key, const void *value, size_t bytes);
    /* Returns when all ranks have called it. */
    int (*fence)(void);
    /* Appends the value that `rank` put. */
    int (*get)(int rank, const char *key, struct bytes *value);
    void (*end_job)(int status);
};

/* The first speaks PMI-1 or PMI-2 on a socket that the process inherits. */
extern const struct store socket_store, pmix_store;
