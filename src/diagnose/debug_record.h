/* What each rank leaves in its host's segment for diagnosis. The inspector finds a job by these
 * records, and a host's ranks use them to search for deadlock together. */
#pragma once

#include "comm/comm.h"
#include "diagnose/snapshot.h"
#include "engine/wait.h"
#include "host/layout.h"
#include "p2p/state.h"

/* Only the rank itself can ask Python for its frames, so it notes those of a long wait. */
struct python_note {
    int64_t since; /* That of the rest in which it was taken. */
    pid_t thread;
    char *traceback;
};

/* Where a rank keeps what a snapshot is made of. The pointers hold in that rank only. */
struct roots {
    process_id identity;
    uint32_t launch_id;
    const struct wait_state *waits;
    const struct engine_lock *lock;
    const struct endpoint *endpoints;
    const atomic_uint *endpoints_in_use;
    const struct object_table *objects;
    const struct comm *predefined[2];
    const _Atomic size_t *aside;
    const char *host, *program;
    struct python_note python;
};

enum { DEBUG_RECORD_MARK = 0x534c4345 };

struct debug_record {
    _Atomic uint32_t mark; /* Stored after the fields up to `leaving`, which then never change. */
    uint32_t layout;
    uint32_t job_id, started; /* A date. */
    int size, local_size, host, host_count;
    const struct roots *roots;
    /* Texts for an inspector that may not read the rank: the program, the launcher's socket if it
     * is to help, and from local rank 0 the hosts. */
    segment_offset names;
    size_t names_bytes;
    uint64_t pid_space; /* Its namespace's inode, if failure_detector.c needs that. */
    bool survives;
    atomic_bool leaving;

    /* The rank's last snapshot of itself, for the host's leader to read once it has answered. */
    segment_offset snapshot;
    size_t snapshot_bytes;
    atomic_bool is_dying; /* The snapshot is its last, and has yet to be shown. */

    /* Used in local rank 0's debug record only, which outlasts that rank. */
    atomic_bool showing_deaths;
    _Atomic uint64_t wave; /* See sweep.c. */

    _Atomic uint64_t answer; /* The last wave that the rank has answered, and its findings. */
};

_Static_assert(sizeof(struct debug_record) <= sizeof((struct rank_entry *)0)->debug_record,
               "it must fit its entry");

static inline struct debug_record *debug_record_of(int local_rank) {
    return (struct debug_record *)segment_entry(local_rank)->debug_record;
}
