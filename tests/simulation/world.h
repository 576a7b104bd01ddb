/* A whole job in one thread. Each rank is a private copy of the library and of the program, its
 * threads are fibres, and time is virtual, so a seed repeats exactly however busy the machine is.
 * This is what the ranks share. */
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/list.h"
#include "os/futex.h"

#pragma GCC visibility push(default)

enum { SIMULATED_RANKS_MAX = 7 };

/* One direction between two ranks. */
struct wire {
    struct list fragments;
    size_t bytes;
};

extern struct world {
    uint64_t seed, chance; /* The second is the state of the scheduler's and the wires' dice. */
    int64_t now;
    int64_t last_progress; /* When some rank last finished a step of its program. */

    int size, host_count, host_of[SIMULATED_RANKS_MAX], segment_of_host[SIMULATED_RANKS_MAX];
    int host_processors;
    struct exchange {
        struct bytes records[SIMULATED_RANKS_MAX]; /* By host. */
        int count;
    } exchanges[2];
    int largest_message;

    int pace, latency; /* At most, in nanoseconds: of a fibre's turn, and of a fragment. */
    int fragment_bytes;
    size_t wire_capacity, eager_limit;
    struct wire wires[SIMULATED_RANKS_MAX][SIMULATED_RANKS_MAX]; /* By sender, then receiver. */
    size_t rdma_threshold, longest_region;
    int offloads;        /* 0: nothing; 1: puts and gets; 2: atomics too. */
    struct list regions; /* That are registered, by any rank. */
    bool sends_malformed;
    bool closed[SIMULATED_RANKS_MAX];

    bool survives; /* The job outlives deaths, and runs the program that recovers from them. */
    struct fate {
        int step; /* It dies soon after this step of its program, unless that is negative. */
        int64_t time;
        bool finalizes;
    } fates[SIMULATED_RANKS_MAX];
} world;

static inline bool world_has_lost(int rank) {
    return world.now >= world.fates[rank].time && world.fates[rank].time != FOREVER;
}

/* From 0 to limit - 1. */
int world_roll(int limit);

struct fibre;

/* It belongs to the rank that is running. */
struct fibre *fibre_start(void *(*run)(void *), void *argument);
void fibre_join(struct fibre *fibre);
int fibre_rank(void);

/* Lets others run until the time that `due` returns, which may change meanwhile. */
void fibre_wait(int64_t (*due)(const void *), const void *argument);
void fibre_sleep(int64_t nanoseconds);

/* Ends a turn, and now and then loses the processor for much longer. */
void fibre_yield(void);

void fibre_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds);
void fibre_futex_wake(void);

/* Runs a main function for each rank. False, with the cause printed, if the job went wrong. */
bool fibres_run(void *(*const *mains)(void *));

/* Each rank's copy has these. */
void world_join_one_host(void);
void *contract_main(void *unused);
void *rank_main(void *unused);

#pragma GCC visibility pop
