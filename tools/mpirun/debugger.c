/* The MPI Forum's document fixes these names and types. Debuggers read and write the variables. */
#include "debugger.h"

#include <limits.h>

#define FOR_DEBUGGERS __attribute__((used, visibility("default")))

/* NOLINTBEGIN(readability-identifier-naming) */
typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_NULL, MPIR_DEBUG_SPAWNED, MPIR_DEBUG_ABORTING };

FOR_DEBUGGERS MPIR_PROCDESC *volatile MPIR_proctable;
FOR_DEBUGGERS volatile int MPIR_proctable_size, MPIR_being_debugged, MPIR_debug_state;
FOR_DEBUGGERS const char *volatile MPIR_debug_abort_string;

/* Only their presence matters: mpirun is no rank, ranks go on without the debugger's attaching to
 * them, and there is no library for reading message queues. */
FOR_DEBUGGERS int MPIR_i_am_starter, MPIR_partial_attach_ok, MPIR_ignore_queues;

FOR_DEBUGGERS NOINLINE void MPIR_Breakpoint(void) {
    __asm__ volatile("" ::: "memory"); /* Or the calls would be optimised away. */
}
/* NOLINTEND(readability-identifier-naming) */

bool debugger_is_present(void) {
    return MPIR_being_debugged;
}

static void announce(int state) {
    MPIR_debug_state = state;
    if (MPIR_being_debugged) MPIR_Breakpoint();
}

bool debugger_take_processes(const struct launch *launch, struct reader *processes) {
    static MPIR_PROCDESC *table;
    static int known;
    if (!table) table = array_new(launch->size, sizeof *table);
    char *path = NULL;
    while (processes->length && !processes->failed) {
        int rank = get_int_between(processes, 0, launch->size - 1);
        int pid = get_int_between(processes, 1, INT_MAX);
        const char *new_path = get_text(processes);
        if (*new_path) path = text_copy(new_path);
        known += !table[rank].pid;
        table[rank] =
            (MPIR_PROCDESC){launch->host_names.items[launch->host_of_rank[rank]], path, pid};
    }
    if (known < launch->size || processes->failed) return false;
    MPIR_proctable = table;
    MPIR_proctable_size = launch->size;
    announce(MPIR_DEBUG_SPAWNED);
    return true;
}

void debugger_announce_failure(const char *text) {
    MPIR_debug_abort_string = text_copy(text);
    announce(MPIR_DEBUG_ABORTING);
}
