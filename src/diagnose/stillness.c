#include "diagnose/stillness.h"

#include "base/clock.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "comm/comm.h"
#include "engine/engine.h"
#include "engine/request.h"
#include "engine/wait.h"
#include "os/futex.h"
#include "os/thread.h"
#include "world/dynamic/guests.h"
#include "world/runtime.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* Threads that use more than this share of a processor are at work, and arouse no suspicion. */
enum { IDLE_PERCENT = 5 };

uint64_t stillness_activity(void) {
    return wait_state.achievements + peer_dealings + peers_traffic().sent.messages;
}

static bool is_open_to_outsiders(void) {
    const struct object_table *comms = &object_tables[OBJECT_COMM];
    for (uint32_t slot = 0; slot < comms->used; slot++) {
        const struct comm *comm = (const struct comm *)comms->slots[slot];
        if (comm && comm_has_guests(comm)) return true;
    }
    return wait_state.rest.reason == WAIT_OUTSIDER;
}

static bool has_generalized_request(void) {
    const struct object_table *requests = &object_tables[OBJECT_REQUEST];
    for (uint32_t slot = 0; slot < requests->used; slot++) {
        const struct request *request = (const struct request *)requests->slots[slot];
        if (request && request->object.references && request_pending(request) &&
            request->methods->kind == REQUEST_GENERALIZED)
            return true;
    }
    return false;
}

static bool has_other_threads(void) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return true;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        found = thread && thread != gettid() && !thread_is_ours(getpid(), thread);
    }
    closedir(threads);
    return found;
}

/* Whether the process has used next to no processor time for suspicion_delay, as far as the calls
 * of this function show. */
static bool has_long_been_idle(int64_t now) {
    static int64_t idle_since, looked_at, used_then;
    static bool is_idle;
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    int64_t used = (int64_t)time.tv_sec * SECOND + time.tv_nsec;
    bool is_first_look = looked_at < wait_state.rest.since;
    if (!is_first_look && now - looked_at < settings.deadlock_delay * MILLISECOND) return is_idle;
    if (is_first_look)
        idle_since = wait_state.rest.since;
    else if (used - used_then > (now - looked_at) / 100 * IDLE_PERCENT)
        idle_since = now;
    looked_at = now;
    used_then = used;
    return is_idle = !is_first_look && now - idle_since >= settings.suspicion_delay * MILLISECOND;
}

int64_t stillness_due(int64_t now, bool proof_only, bool *doubtful) {
    int64_t delay = settings.deadlock_delay * MILLISECOND;
    int64_t rested = now - wait_state.rest.since;
    if (rested < delay) return delay - rested;
    if (engine_transports_busy()) return delay;
    if (is_open_to_outsiders()) return FOREVER;
    /* Below MPI_THREAD_MULTIPLE no other thread may call MPI while this one is inside. */
    *doubtful = has_generalized_request() ||
                (runtime_thread_level() == SL_THREAD_MULTIPLE && has_other_threads());
    return *doubtful && (proof_only || !has_long_been_idle(now)) ? delay : 0;
}
