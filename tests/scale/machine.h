/* A model of a cluster, on which the real collectives run in simulated time. A rank sends one
 * message at a time and receives one, and a message starts only when both ends are ready. It also
 * waits for its hosts' adapters. A core copies or combines while its messages move. Bookkeeping is
 * free. */
#pragma once

#include "boot/boot.h"
#include "comm/comm.h"

/* In picoseconds. */
enum {
    NETWORK_MESSAGE = 1000000,
    NETWORK_BYTE = 40,
    HOST_MESSAGE = 100000, /* Besides its line's journey. */
    LINE_IN_CACHE = 60000,
    LINE_BETWEEN_CACHES = 275000,
    LINE_BETWEEN_PACKAGES = 400000,
    LOCAL_BYTE = 33,
    SHARED_BYTE = 50, /* From another core. */
    COMBINED_BYTE = 50,
};

struct machine {
    int ranks, per_host, adapters;
    const char *topology; /* As HWLOC_SYNTHETIC has it. */
    bool cyclic;          /* Ranks are dealt round the hosts. */
};

struct outcome {
    int64_t time; /* Until the last rank has finished. */
    int watchers; /* The most ranks that read one state of one flag. */
    /* The most bytes that entered one package, NUMA node or cache from the rest of its host. */
    size_t entered[SEAT_LEVELS];
};

/* Once in a process. */
void machine_build(const struct machine *given);

/* Runs a program on all ranks from the same moment, in channels that are open. Unless it
 * `moves_data`, buffers are never touched. Ends the process if the ranks hang. */
struct outcome machine_run(void (*program)(struct comm *comm), bool moves_data);
