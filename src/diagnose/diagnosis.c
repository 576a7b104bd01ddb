/* Starts and ends diagnosis in a rank. */
#include "diagnose/debug_record.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "boot/protocol.h"
#include "boot/wire.h"
#include "diagnose/dying.h"
#include "diagnose/failure_detector.h"
#include "diagnose/observe.h"
#include "diagnose/own_stack.h"
#include "diagnose/standstill.h"
#include "diagnose/sweep.h"
#include "engine/events.h"
#include "os/futex.h"
#include "p2p/overflow.h"
#include "world/diagnosis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct roots roots = {.waits = &wait_state,
                             .lock = &engine_lock,
                             .endpoints = endpoints,
                             .endpoints_in_use = &endpoints_in_use,
                             .objects = object_tables,
                             .predefined = {&comm_world, &comm_self},
                             .aside = &overflow_bytes};

/* Returns the nanoseconds until it needs calling again. */
static int64_t note_python_stack(int64_t now) {
    enum { LONG_REST = 100 * MILLISECOND };
    struct python_note *note = &roots.python;
    int64_t since = wait_state.rest.since;
    if (!own_stack_may_be_python() || note->since == since) return FOREVER;
    if (now - since < LONG_REST) return since + LONG_REST - now;
    if (!note->traceback) note->traceback = malloc(PYTHON_STACK_BYTES);
    note->thread = note->traceback && own_stack_in_python(note->traceback) ? thread_id() : 0;
    note->since = since;
    return FOREVER;
}

static int64_t when_resting(int64_t now) {
    FOR_EACH_ENDPOINT (endpoint) posted_date_new(&endpoint->p2p->queues);
    size_t limit = min_size((size_t)note_python_stack(now), (size_t)failure_detector_poll(now));
    return (int64_t)min_size(limit, (size_t)sweep_take_part(now));
}

/* In the order of the setting's choices. */
enum { INSPECTABLE_OFF, INSPECTABLE_ON, INSPECTABLE_BY_ANY };

/* Yama extends a grant to the grantee's descendants: the host's other ranks, and the agent that
 * the launcher starts for the inspector. Another launcher's process may have any descendants. */
static void grant_tracing(void) {
    bool copies = job.local_size > 1 && settings.single_copy;
    if (settings.inspectable == INSPECTABLE_BY_ANY)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    else if (job.launcher_pid && (settings.inspectable || copies))
        prctl(PR_SET_PTRACER, (unsigned long)job.launcher_pid);
}

static void post_names(struct debug_record *record) {
    const char *contact = job.launcher_pid ? getenv(LAUNCHER_VARIABLE) : NULL;
    const char *socket = contact && settings.inspectable ? strchr(contact, ':') : NULL;
    struct bytes names = {0};
    put_text(&names, program_invocation_short_name);
    put_text(&names, socket ? socket + 1 : "");
    for (int host = 0; job.local_rank == 0 && host < job.host_count; host++)
        put_text(&names, boot_host_name(host));
    record->names = segment_allocate(names.length);
    record->names_bytes = record->names ? names.length : 0;
    memcpy(segment_at(record->names), names.data, record->names_bytes);
    bytes_free(&names);
}

void diagnosis_open(void) {
    roots.identity = process_of(job.id, job.rank);
    roots.host = boot_host_name(job.host);
    roots.program = program_invocation_short_name;
    struct debug_record *record = debug_record_of(job.local_rank);
    record->layout = observe_layout();
    record->job_id = roots.launch_id = job.launch_id;
    record->started = clock_date();
    record->size = job.size;
    record->local_size = job.local_size;
    record->host = job.host;
    record->host_count = job.host_count;
    record->roots = &roots;
    record->survives = job.survives;
    failure_detector_open();
    post_names(record);
    grant_tracing();
    record->mark = DEBUG_RECORD_MARK;
    sweep_open();
    standstill_open();
    dying_open();
    events.resting = when_resting;
    events.testing = sweep_take_part_in_tests;
}

void diagnosis_leaving(void) {
    debug_record_of(job.local_rank)->leaving = true;
}

void diagnosis_close(void) {
    events.resting = NULL;
    events.testing = NULL;
    free(roots.python.traceback);
    roots.python = (struct python_note){0};
    dying_close();
    sweep_close();
    standstill_close();
}
