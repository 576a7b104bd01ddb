/* The tool information interface, MPI_T. Each function backs the call of its name, once the front
 * end has made the checks below. A text or an info may be NULL, if it is not wanted. */
#pragma once

#include "comm/comm.h"
#include "datatype/datatype.h"

int tool_init_thread(int required, int *provided);
int tool_finalize(void);

enum tool_member { TOOL_CVARS, TOOL_PVARS, TOOL_EVENTS, TOOL_SOURCES, TOOL_CATEGORIES };

/* Handles are plain addresses, and these refuse one that is not live. */
int tool_check_open(void);
int tool_check_index(enum tool_member kind, int index);
int tool_check_enumeration(const void *enumeration);
int tool_check_cvar(const void *handle);
int tool_check_session(const void *session);
int tool_check_pvar(void *session, const void *handle);
int tool_check_registration(const void *handle);
int tool_check_event(const void *event);

int tool_handle_free(void *handle);

/* None of these come or go, so the number of categories also serves as their update stamp. */
int tool_count(enum tool_member kind);
int tool_get_index(enum tool_member kind, const char *name, int *index);

/* Control variables are the settings. An enumeration is the choices of one. */
int tool_enum_get_info(const void *enumeration, int *count, char *name, int *name_room);
int tool_enum_get_item(const void *enumeration, int index, int *value, char *name, int *name_room);
int tool_cvar_get_info(int index, char *name, int *name_room, int *verbosity,
                       struct datatype **type, void **enumeration, char *help, int *help_room,
                       int *binding, int *scope);
int tool_cvar_get_index(const char *name, int *index);
int tool_cvar_handle_alloc(int index, void **handle, int *count);
int tool_cvar_read(const void *handle, void *value);
int tool_cvar_write(const void *handle, const void *value);

/* Stands for every handle of a session. */
#define TOOL_ALL_HANDLES ((void *)1)

enum pvar_action { PVAR_START, PVAR_STOP, PVAR_RESET };

int tool_pvar_get_info(int index, char *name, int *name_room, int *verbosity, int *class,
                       struct datatype **type, void **enumeration, char *help, int *help_room,
                       int *binding, int *read_only, int *continuous, int *atomic);
int tool_pvar_get_index(const char *name, int class, int *index);
bool tool_pvar_needs_comm(int index);
int tool_pvar_session_create(void **session);
int tool_pvar_session_free(void *session);
int tool_pvar_handle_alloc(void *session, int index, const struct comm *comm, void **handle,
                           int *count);
int tool_pvar_apply(void *session, void *handle, enum pvar_action action);
int tool_pvar_read(void *handle, void *values);
int tool_pvar_readreset(void *handle, void *values);
int tool_pvar_write(void *handle, const void *values);

int tool_category_get_info(int index, char *name, int *name_room, char *help, int *help_room,
                           int *cvars, int *pvars, int *subcategories);
int tool_category_get_members(int index, enum tool_member kind, int room, int *indexes);
int tool_category_count(int index, enum tool_member kind);

/* How a front end calls the program's event callbacks. */
typedef void tool_callback(void);
struct event_trampolines {
    void (*occurred)(tool_callback *function, void *event, void *registration, int safety,
                     void *state);
    void (*dropped)(tool_callback *function, int64_t count, void *registration, int source,
                    int safety, void *state);
    void (*freed)(tool_callback *function, void *registration, int safety, void *state);
};

enum { ONLY_SOURCE };

int tool_source_get_info(int index, char *name, int *name_room, char *help, int *help_room,
                         int *ordering, int64_t *ticks_per_second, int64_t *max_ticks,
                         struct info **info);

/* Every event is one MPI_INT, so the front end gives the layout. `info` is made only if wanted. */
int tool_event_get_info(int index, char *name, int *name_room, int *verbosity, void **enumeration,
                        struct info **info, char *help, int *help_room, int *binding);
int tool_event_handle_alloc(int index, const struct event_trampolines *trampolines,
                            void **registration);
int tool_event_handle_free(void *registration, void *state, tool_callback *function);
int tool_event_register_callback(void *registration, int safety, void *state,
                                 tool_callback *function);
int tool_event_set_dropped_handler(void *registration, tool_callback *function);

/* No hint has an effect, on a registration or on its callbacks. */
int tool_no_hints(struct info **info);

/* For callbacks, which may run on the helper thread, so these need no lock. */
int tool_event_read(const void *event, int element, void *value);
int64_t tool_event_time(const void *event);
