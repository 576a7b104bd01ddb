/* Flow control's turning points, as events. A callback runs at once, inside the library. */
#include "base/clock.h"
#include "diagnose/tool_parts.h"
#include "engine/events.h"
#include "engine/peer.h"

#include <string.h>

enum { HOLDING_BEGAN, HOLDING_ENDED };

static const struct description types[] = {
    [HOLDING_BEGAN] = {"flow_holding_began", "Credit has run out, and sends to a process are now "
                                             "held. The element is its rank in its own job."},
    [HOLDING_ENDED] = {"flow_holding_ended", "The last send that was held for a process has left. "
                                             "The element is its rank in its own job."},
};

/* The least demanding first. */
static const int safeties[] = {SL_T_CB_REQUIRE_NONE, SL_T_CB_REQUIRE_MPI_RESTRICTED,
                               SL_T_CB_REQUIRE_THREAD_SAFE, SL_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

struct registration {
    struct list live, leaving;
    int type;
    const struct event_trampolines *trampolines;
    struct event_callback {
        tool_callback *function;
        void *state;
    } callbacks[COUNT_OF(safeties)];
    tool_callback *dropped_handler;
    int64_t dropped; /* Events for which no callback was safe enough, not yet reported. */
    bool freed;      /* It stays in the list while callbacks are running. */
    struct event_callback on_free;
};

struct event {
    int64_t time;
    int rank;
};

static struct list registrations = LIST_INIT(registrations), leaving = LIST_INIT(leaving);
static _Thread_local const struct event *delivered;
static int callbacks_running;

struct description event_description(int index) {
    return index < (int)COUNT_OF(types) ? types[index] : (struct description){0};
}

struct description source_description(int index) {
    return (struct description){index == ONLY_SOURCE ? "engine" : NULL,
                                "The library's progress engine, timed by CLOCK_MONOTONIC."};
}

/* NULL if none is safe enough. */
static const struct event_callback *callback_for(const struct registration *registration,
                                                 int safety) {
    for (size_t i = 0; i < COUNT_OF(safeties); i++)
        if (safeties[i] >= safety && registration->callbacks[i].function)
            return &registration->callbacks[i];
    return NULL;
}

static void report_dropped(struct registration *registration, int safety) {
    const struct event_callback *callback = callback_for(registration, safety);
    int64_t count = registration->dropped;
    registration->dropped = 0;
    if (count)
        registration->trampolines->dropped(registration->dropped_handler, count, registration,
                                           ONLY_SOURCE, safety, callback ? callback->state : NULL);
}

static void mark_freed(struct registration *registration) {
    if (!registration->freed) list_append(&leaving, &registration->leaving);
    registration->freed = true;
}

/* A callback may free any registration, so that takes effect only when the last has returned. */
static void remove_freed(int safety) {
    if (callbacks_running) return;
    callbacks_running++;
    LIST_DRAIN (struct registration, freed, &leaving, leaving) {
        report_dropped(freed, safety);
        if (freed->on_free.function)
            freed->trampolines->freed(freed->on_free.function, freed, safety, freed->on_free.state);
        tool_handle_free(freed);
    }
    callbacks_running--;
}

static void deliver(struct registration *registration, struct event *event, int safety) {
    const struct event_callback *callback = callback_for(registration, safety);
    if (callback)
        registration->trampolines->occurred(callback->function, event, registration, safety,
                                            callback->state);
    else if (registration->dropped_handler && callback_for(registration, SL_T_CB_REQUIRE_NONE))
        registration->dropped++;
}

static void holding_changed(const struct peer *peer) {
    bool any_thread = lock_expects_threads() || engine_lock.rivals & RIVAL_HELPER;
    int safety = any_thread ? SL_T_CB_REQUIRE_THREAD_SAFE : SL_T_CB_REQUIRE_MPI_RESTRICTED;
    int type = peer->holding ? HOLDING_BEGAN : HOLDING_ENDED;
    struct event event = {clock_nanoseconds(), process_rank(peer->link.process)};
    callbacks_running++;
    LIST_FOR_EACH_ITEM (struct registration, each, &registrations, live)
        if (callback_for(each, safety)) report_dropped(each, safety);
    delivered = &event;
    LIST_FOR_EACH_ITEM (struct registration, each, &registrations, live)
        if (each->type == type && !each->freed) deliver(each, &event, safety);
    delivered = NULL;
    callbacks_running--;
    remove_freed(safety);
}

int tool_no_hints(struct info **info) {
    return info ? info_create(info) : SL_SUCCESS;
}

int tool_source_get_info(int index, char *name, int *name_room, char *help, int *help_room,
                         int *ordering, int64_t *ticks_per_second, int64_t *max_ticks,
                         struct info **info) {
    give_description(source_description(index), name, name_room, help, help_room);
    *ordering = SL_T_SOURCE_ORDERED;
    *ticks_per_second = SECOND;
    *max_ticks = INT64_MAX;
    return tool_no_hints(info);
}

int tool_event_get_info(int index, char *name, int *name_room, int *verbosity, void **enumeration,
                        struct info **info, char *help, int *help_room, int *binding) {
    give_description(types[index], name, name_room, help, help_room);
    *verbosity = SL_T_VERBOSITY_USER_BASIC;
    *enumeration = NULL;
    *binding = SL_T_BIND_NO_OBJECT;
    return tool_no_hints(info);
}

int tool_event_handle_alloc(int index, const struct event_trampolines *trampolines,
                            void **registration) {
    int error = handle_new(&registrations, sizeof(struct registration), registration);
    if (error) return error;
    struct registration *made = *registration;
    made->type = index;
    made->trampolines = trampolines;
    events.holding_changed = holding_changed;
    return SL_SUCCESS;
}

int tool_check_registration(const void *handle) {
    const struct registration *registration = handle;
    int error = handle_check(&registrations, registration, SL_T_ERR_INVALID_HANDLE);
    return !error && registration->freed ? SL_T_ERR_INVALID_HANDLE : error;
}

int tool_event_handle_free(void *registration, void *state, tool_callback *function) {
    struct registration *freed = registration;
    mark_freed(freed);
    freed->on_free = (struct event_callback){function, state};
    remove_freed(SL_T_CB_REQUIRE_NONE);
    return SL_SUCCESS;
}

int tool_event_register_callback(void *registration, int safety, void *state,
                                 tool_callback *function) {
    struct registration *watched = registration;
    /* The helper thread may run such a callback, whose own calls need a lock that nests. */
    if (safety >= SL_T_CB_REQUIRE_THREAD_SAFE) lock_always_wide();
    for (size_t i = 0; i < COUNT_OF(safeties); i++)
        if (safeties[i] == safety) watched->callbacks[i] = (struct event_callback){function, state};
    return SL_SUCCESS;
}

int tool_event_set_dropped_handler(void *registration, tool_callback *function) {
    struct registration *watched = registration;
    watched->dropped_handler = function;
    watched->dropped = 0;
    return SL_SUCCESS;
}

int tool_check_event(const void *event) {
    return event && event == delivered ? SL_SUCCESS : SL_T_ERR_INVALID_HANDLE;
}

int tool_event_read(const void *event, int element, void *value) {
    if (element != 0) return SL_T_ERR_INVALID_INDEX;
    memcpy(value, &((const struct event *)event)->rank, sizeof(int));
    return SL_SUCCESS;
}

int64_t tool_event_time(const void *event) {
    return ((const struct event *)event)->time;
}

void events_close(void) {
    LIST_FOR_EACH_ITEM (struct registration, each, &registrations, live) {
        mark_freed(each);
        each->dropped = 0;
    }
    remove_freed(SL_T_CB_REQUIRE_NONE);
    events.holding_changed = NULL;
}
