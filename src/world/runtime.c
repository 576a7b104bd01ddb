#include "world/runtime.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/settings/provenance.h"
#include "boot/boot.h"
#include "boot/protocol.h"
#include "coll/coll.h"
#include "comm/attribute.h"
#include "engine/deaths.h"
#include "engine/engine.h"
#include "engine/ledger.h"
#include "engine/lock.h"
#include "engine/request.h"
#include "engine/wait.h"
#include "host/layout.h"
#include "memory/gpu.h"
#include "p2p/bsend.h"
#include "p2p/p2p.h"
#include "world/diagnosis.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/foreign.h"
#include "world/recovery.h"
#include "world/slab.h"
#include "world/small_blocks.h"
#include "world/world.h"

#include <stdlib.h>
#include <unistd.h>

static struct {
    enum { NOT_STARTED, RUNNING, ENDED } state;
    atomic_int users; /* Queries read it without a lock. */
    int thread_level;
    struct errhandler *initial_errhandler; /* It and its name outlive the settings. */
    char initial_errhandler_name[32];
    pid_t closes_at_exit; /* The process that does; its forks must not. */
    bool exiting;
} runtime;

const char *thread_level_name(int level) {
    switch (level) {
    case SL_THREAD_SINGLE: return "MPI_THREAD_SINGLE";
    case SL_THREAD_FUNNELED: return "MPI_THREAD_FUNNELED";
    case SL_THREAD_SERIALIZED: return "MPI_THREAD_SERIALIZED";
    case SL_THREAD_MULTIPLE: return "MPI_THREAD_MULTIPLE";
    default: return NULL;
    }
}

int runtime_thread_level(void) {
    return runtime.thread_level;
}

static int load_settings(void) {
    /* In the order of the setting's choices. */
    static struct errhandler *const handlers[] = {&errors_are_fatal, &errors_abort, &errors_return};
    const struct setting *setting = settings_find("initial_errhandler");
    const char *own = getenv(ERRHANDLER_VARIABLE);
    int error = settings_load();
    if (!error && own) error = setting_assign(setting, own, "--initial-errhandler");
    runtime.initial_errhandler = handlers[settings.initial_errhandler];
    setting_format(setting, &settings, runtime.initial_errhandler_name,
                   sizeof runtime.initial_errhandler_name);
    return error;
}

struct errhandler *runtime_initial_errhandler(void) {
    if (!runtime.initial_errhandler) load_settings(); /* A bad one is reported by the start. */
    return runtime.initial_errhandler;
}

const char *runtime_initial_errhandler_name(void) {
    runtime_initial_errhandler();
    return runtime.initial_errhandler_name;
}

bool world_is_running(void) {
    return atomic_load_explicit(&runtime.users, memory_order_relaxed) > 0;
}

/* No rank waits for another here. */
static int start(void) {
    runtime.state = ENDED; /* A start that fails half-way cannot be tried again. */
    int error = boot_search_ancestors();
    if (!error) error = load_settings();
    if (!error) error = boot_join();
    if (error) return error;
    if (job.rank == 0) settings_warn();
    gpu_open();
    error = engine_open();
    if (job.rank == 0) settings_show();
    if (error) return error;
    p2p_open();
    if (job.keeps_ledger) ledger_open();
    diagnosis_open();
    recovery_open();
    predefined_attributes.appnum = job.appnum;
    predefined_attributes.universe_size = job.universe_size;
    predefined_attributes.wtime_is_global = job.size == 1; /* Each rank's starts from 0. */
    runtime.state = RUNNING;
    return SL_SUCCESS;
}

/* A barrier's messages would touch several ranks' inboxes for the first time (start/64). */
static void await_host(void) {
    atomic_int *finalizing = &segment_entry(0)->finalizing;
    if (++*finalizing == job.size) segment_wake_all();
    struct wait wait = wait_begin(NULL);
    while (*finalizing < job.size) wait_step(&wait);
    wait_end(&wait);
    diagnosis_close();
}

/* Only the launcher can tell that no survivor will need this rank again. */
static void await_survivors(void) {
    deaths_await_survivors();
    diagnosis_close();
}

/* Some ranks may have no MPI_COMM_WORLD, so this makes a communicator of its own. */
static int await_network(void) {
    struct group *everyone;
    int error = group_of_range(process_of(job.id, 0), 1, job.size, NULL, &everyone);
    if (error) return error;
    struct comm *comm;
    error = comm_new(everyone, NULL, &errors_return, comm_derive_id(job.id, "end", 3), &comm);
    group_free(everyone);
    if (error) return error;
    error = coll_barrier(comm, COLL_NOW);
    diagnosis_close();
    /* A search for deadlock may have begun to call a rank, which must stay to take the call. */
    if (!error) engine_flush();
    if (!error) error = coll_barrier(comm, COLL_NOW);
    comm_free(comm);
    return error;
}

static void end(void) {
    if (job.keeps_ledger) ledger_close();
    diagnosis_leaving();
    dynamic_close();
    p2p_drain();
    if (job.survives)
        await_survivors();
    else if (job.host_count == 1 && settings_allow_transport("shm"))
        await_host();
    else if (await_network()) /* The others would wait for ever for a rank that left. */
        fatal("cannot finalize: %s", error_detail());
    comm_close_predefined();
    coll_close();
    p2p_close();
    recovery_close();
    boot_leave();
    datatypes_finalize();
    small_blocks_trim();
    slabs_trim();
    info_clear(&info_env);
    object_tables_trim();
    settings_unload();
    runtime.state = ENDED;
}

/* With a session still open, a later exit handler or destructor may finalise it. If none does, the
 * process has failed, and the launcher will say so. */
static void end_at_exit(void) {
    if (getpid() != runtime.closes_at_exit) return;
    engine_enter();
    runtime.exiting = true;
    if (!runtime.users) end();
    engine_leave();
}

int runtime_acquire(int thread_level, bool for_session) {
    if (runtime.state == ENDED)
        return FAIL(SL_ERR_OTHER,
                    "this process has left its job; to use sessions after MPI_Finalize, open one "
                    "before it or turn on the setting stay_for_sessions");
    bool first = runtime.state == NOT_STARTED;
    if (thread_level > runtime.thread_level) runtime.thread_level = thread_level;
    int error = first ? start() : SL_SUCCESS;
    if (!error) error = describe_job(runtime.thread_level);
    if (error) return error;
    if (thread_level == SL_THREAD_MULTIPLE) lock_allow_threads();
    if ((for_session || settings.stay_for_sessions) && !runtime.closes_at_exit) {
        if (atexit(end_at_exit)) return FAIL(SL_ERR_NO_MEM, "out of memory for an exit handler");
        runtime.closes_at_exit = getpid();
    }
    runtime.users++;
    return SL_SUCCESS;
}

/* The communicator of a buffered send, or of an operation that the program freed while it was
 * active; otherwise NULL. The program may reuse their memory once it has finalised. */
static const struct comm *left_behind_on(const struct request *request) {
    bool left = request_was_freed(request) || bsend_owns(request);
    return left && request->owner && request->owner->kind == OBJECT_COMM
               ? (const struct comm *)request->owner
               : NULL;
}

static bool is_left_in_session(const struct request *request, const void *session) {
    const struct comm *comm = left_behind_on(request);
    return comm && comm->group->session == session;
}

static bool is_left_with_foreign(const struct request *request, const void *unused) {
    (void)unused;
    const struct comm *comm = left_behind_on(request);
    return comm && comm_has_foreign(comm);
}

void runtime_release(const struct session *session) {
    /* The barrier in end() sees to those within the job, unless it is put off until exit. */
    if (requests_left_behind)
        requests_await(runtime.closes_at_exit ? is_left_in_session : is_left_with_foreign, session);
    if (runtime.closes_at_exit && runtime.users == 1) engine_flush();
    if (!--runtime.users && (!runtime.closes_at_exit || runtime.exiting)) end();
}
