/* The PMIx library's server, for one host's ranks. It runs threads of its own. */
#pragma once

#include "launch.h"

#define PMIX_SERVER_NAME "sluice"

/* What a client has asked for. The server writes these to a pipe. */
struct pmix_event {
    enum { CLIENT_JOINS, CLIENT_LEAVES, CLIENT_ABORTS, CLIENTS_FENCE } kind;
    int rank, status;
    char *data; /* All that the host's ranks bring to a fence. */
    size_t bytes;
    void (*callback)(void);
    void *argument;
};

struct pmix_module {
    /* Serves the callers of a listener on the loopback address. Returns NULL, or what is wrong. */
    const char *(*start)(const struct launch *launch, int host, const char *space, int listener,
                         int events);
    /* Lets the client go on. A fence needs what all hosts brought, which this frees. */
    void (*answer)(const struct pmix_event *event, char *data, size_t bytes);
};
