/* Finding the job that this process belongs to, whoever started it. */
#pragma once

#include "boot/placement.h"
#include "boot/process.h"
#include "boot/wire.h"

enum { JOB_SECRET_BYTES = 32 };

/* Where a bound rank's first processor is: the numbers of the parts of its host that hold it. */
enum { SEAT_PACKAGE, SEAT_NUMA_NODE, SEAT_CACHE, SEAT_LEVELS };

struct seat {
    int parts[SEAT_LEVELS];
    int own_node; /* The kernel's number for the NUMA node that has all its processors, or -1. */
};

/* Fixed once boot_join has succeeded. A process started alone is a job of one. */
struct job {
    uint32_t id;        /* Random, never 0, and the same on all ranks. */
    uint32_t launch_id; /* What users know it by. Programs that its ranks run in turn share this. */
    int rank, size;
    int host, host_count; /* Hosts are numbered from 0 in order of their lowest rank. */
    struct placement placement;
    int local_rank, local_size; /* On this host, in rank order. */
    int appnum, universe_size;
    int program_size; /* The ranks with this appnum, or 0 if the launcher does not say. */
    /* Processors that this host's ranks may use between them, after affinity and quota. The same
     * on all of a host's ranks, so collectives may choose algorithms by it. */
    int host_processors;
    const struct seat *seats; /* By local rank, if the launcher says. */
    /* A memfd shared by this host's ranks, empty at first. Closed on exec. */
    int segment_fd;
    int launcher_pid; /* Of mpirun's process on this host; 0 if there is none that this one sees. */
    uint8_t secret[JOB_SECRET_BYTES];
    bool keeps_ledger; /* For `mpirun --report`, until it is handed in. */
    bool survives;     /* Its ranks outlive each other: see engine/deaths.h. */
};

extern INTERNAL struct job job;

static inline bool process_is_foreign(process_id process) {
    return process_job(process) != job.id;
}

/* Before the settings are read: finds the launcher of a process whose variables were cleared. */
int boot_search_ancestors(void);
/* Fills `job`. Afterwards, programs that this process starts are separate jobs. */
int boot_join(void);

/* Tells the launcher that this rank has finalised. */
void boot_leave(void);

/* These two only if `job.survives`. From the first stage on, the launcher tells of all deaths. */
enum boot_stage { STAGE_LISTENING, STAGE_FINALIZING };
void boot_tell_stage(enum boot_stage stage);

/* Waits for a rank to die. Negative once all the living are finalising. */
int boot_next_death(void);

/* For mpirun to show once the job has ended. False if there is none. Safe in a signal handler. */
bool boot_hand_in_last_snapshot(const struct bytes *snapshot);

/* Ends the whole job with this code. Works before boot_join too. */
_Noreturn void boot_abort(int code);

/* Where any rank of the job runs, in constant time. */
static inline int boot_host_of(int rank) {
    return job.host_count > 1 ? placement_host(&job.placement, rank) : 0;
}

static inline int boot_local_rank_of(int rank) {
    return job.host_count > 1 ? placement_member(&job.placement, rank) : rank;
}

static inline int boot_first_rank_of(int host) {
    return placement_rank(&job.placement, placement_start(&job.placement, host));
}

const char *boot_host_name(int host);

/* Every rank calls this equally often. Local rank 0 gives its host's record, which is not empty,
 * and the others give NULL. Returns when all hosts have given theirs. No rank of the host may still
 * be in the last exchange when local rank 0 begins the next. */
int boot_exchange(const void *record, size_t bytes);

/* A host's record, from the latest exchange. The reader has failed, with the cause
 * recorded, if it cannot be had. Never waits for another rank. */
struct reader boot_host_record(int host);
