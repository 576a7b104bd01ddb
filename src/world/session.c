#include "world/session.h"

#include "base/error.h"
#include "boot/boot.h"
#include "world/runtime.h"

#include <assert.h>

static_assert(offsetof(struct session, errhandler) == sizeof(struct object), "see errhandler_slot");

static const char *const pset_names[PSETS] = {"mpi://WORLD", "mpi://SELF"};

/* A program that names no level gets the safe one. */
static int read_thread_level(const struct info *info, int *level) {
    static const int levels[] = {SL_THREAD_MULTIPLE, SL_THREAD_SERIALIZED, SL_THREAD_FUNNELED,
                                 SL_THREAD_SINGLE};
    const char *name = info_lookup(info, "thread_level");
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        *level = levels[i];
        if (!name || info_says(info, "thread_level", thread_level_name(*level))) return SL_SUCCESS;
    }
    return FAIL(SL_ERR_INFO_VALUE,
                "thread_level is \"%s\"; it must be MPI_THREAD_SINGLE, "
                "_FUNNELED, _SERIALIZED or _MULTIPLE",
                name);
}

static void destroy(struct object *object) {
    errhandler_free(((struct session *)object)->errhandler);
    object_delete(object);
}

int session_init(const struct info *info, struct errhandler *handler, struct session **session) {
    int level;
    int error = errhandler_check(handler, OBJECT_SESSION);
    if (!error) error = read_thread_level(info, &level);
    if (error) return error;
    struct session *made = object_new(sizeof *made, OBJECT_SESSION, destroy);
    if (!made) return SL_ERR_NO_MEM;
    made->errhandler = errhandler_retain(handler);
    made->thread_level = level;
    error = runtime_acquire(level, true);
    if (error)
        destroy(&made->object);
    else
        *session = made;
    return error;
}

int session_finalize(struct session *session) {
    if (session->finalized) return FAIL(SL_ERR_SESSION, "the session was finalized already");
    int error = comm_detach_buffer(&session->bsend);
    if (error) return error;
    session->finalized = true;
    runtime_release(session);
    object_release(&session->object);
    return SL_SUCCESS;
}

int session_get_info(const struct session *session, struct info **info) {
    const struct hint hints[] = {{"thread_level", thread_level_name(session->thread_level)},
                                 {"mpi_memory_alloc_kinds", MEMORY_KINDS},
                                 {NULL, NULL}};
    return info_report_hints(hints, NULL, info);
}

int pset_get_name(int n, int *room, char *name) {
    if (n < 0 || n >= PSETS)
        return FAIL(SL_ERR_ARG, "n is %d; process sets are numbered 0 to %d", n, PSETS - 1);
    return text_report(pset_names[n], room, name);
}

bool pset_find(const char *name, int *first, int *size) {
    bool self = !strcasecmp(name, pset_names[PSET_SELF]);
    *first = self ? job.rank : 0;
    *size = self ? 1 : job.size;
    return self || !strcasecmp(name, pset_names[PSET_WORLD]);
}

static int require_pset(const char *name, int *first, int *size) {
    if (pset_find(name, first, size)) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "there is no process set \"%s\"; there are %s and %s", name,
                pset_names[PSET_WORLD], pset_names[PSET_SELF]);
}

int pset_get_info(const char *name, struct info **info) {
    int first, size;
    struct info *made = NULL;
    int error = require_pset(name, &first, &size);
    if (!error) error = info_create(&made);
    if (!error) error = info_set_number(made, "mpi_size", size);
    return info_hand_over(made, error, info);
}

int group_from_session_pset(struct session *session, const char *name, struct group **group) {
    int first, size;
    int error = require_pset(name, &first, &size);
    return error ? error : group_of_range(process_of(job.id, first), 1, size, session, group);
}
