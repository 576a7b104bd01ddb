/* What each rank leaves in its host's segment for diagnosis. The inspector finds a job by these
 * notices, and a host's ranks use them to search for deadlock together. */
#pragma once

#include "comm/comm.h"
#include "engine/wait.h"
#include "host/layout.h"
#include "p2p/state.h"

/* Where a rank keeps what a snapshot is made of. The pointers hold in that rank only. */
struct anchor {
    process_id identity;
    const struct wait_state *waits;
    const struct engine_lock *lock;
    const struct endpoint *endpoints;
    const atomic_uint *endpoints_in_use;
    const struct object_table *objects;
    const struct comm *predefined[2];
    const _Atomic size_t *aside;
    const char *const *host_names;
    const char *program;
};

enum { NOTICE_MARK = 0x534c4345 };

struct notice {
    _Atomic uint32_t mark; /* Stored after the fields up to `leaving`, which then never change. */
    uint32_t layout;
    uint32_t job_id, started; /* A date. */
    int size, local_size, host, host_count;
    const struct anchor *anchor;
    /* Texts for an inspector that may not read the rank: the program, the launcher's socket if it
     * is to help, and from local rank 0 the hosts. */
    segment_offset names;
    size_t names_bytes;
    uint64_t pid_space; /* Its namespace's inode, if deserter.c needs that. */
    atomic_bool leaving;

    /* The rank's last snapshot of itself, for local rank 0 to read once it has answered. */
    segment_offset snapshot;
    size_t snapshot_bytes;

    /* Used in local rank 0's notice only. See sweep.c. */
    _Atomic uint32_t wave, findings;
    atomic_int unanswered;
};

_Static_assert(sizeof(struct notice) <= sizeof((struct rank_entry *)0)->notice,
               "it must fit its entry");

static inline struct notice *notice_of(int local_rank) {
    return (struct notice *)segment_entry(local_rank)->notice;
}
