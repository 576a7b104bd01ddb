/* Starts and ends diagnosis in a rank. */
#include "diagnose/notice.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "boot/protocol.h"
#include "boot/wire.h"
#include "diagnose/deserter.h"
#include "diagnose/observe.h"
#include "diagnose/standstill.h"
#include "diagnose/sweep.h"
#include "engine/events.h"
#include "p2p/overflow.h"
#include "world/diagnosis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct anchor anchor = {.waits = &wait_state,
                               .lock = &engine_lock,
                               .endpoints = endpoints,
                               .endpoints_in_use = &endpoints_in_use,
                               .objects = object_tables,
                               .predefined = {&comm_world, &comm_self},
                               .aside = &overflow_bytes};

static int64_t when_resting(int64_t now) {
    FOR_EACH_ENDPOINT (endpoint) posted_date_new(&endpoint->p2p->queues);
    return (int64_t)min_size((size_t)deserter_look(now), (size_t)sweep_take_part(now));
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

static void post_names(struct notice *notice) {
    const char *contact = job.launcher_pid ? getenv(LAUNCHER_VARIABLE) : NULL;
    const char *socket = contact && settings.inspectable ? strchr(contact, ':') : NULL;
    struct bytes names = {0};
    put_text(&names, program_invocation_short_name);
    put_text(&names, socket ? socket + 1 : "");
    for (int host = 0; job.local_rank == 0 && host < job.host_count; host++)
        put_text(&names, boot_host_name(host));
    notice->names = segment_allocate(names.length);
    notice->names_bytes = notice->names ? names.length : 0;
    memcpy(segment_at(notice->names), names.data, notice->names_bytes);
    bytes_free(&names);
}

void diagnosis_open(void) {
    anchor.identity = process_of(job.id, job.rank);
    anchor.host_names = boot_host_names();
    anchor.program = program_invocation_short_name;
    struct notice *notice = notice_of(job.local_rank);
    notice->layout = observe_layout();
    notice->job_id = job.id;
    notice->started = clock_date();
    notice->size = job.size;
    notice->local_size = job.local_size;
    notice->host = job.host;
    notice->host_count = job.host_count;
    notice->anchor = &anchor;
    deserter_open();
    post_names(notice);
    grant_tracing();
    notice->mark = NOTICE_MARK;
    sweep_open();
    standstill_open();
    events.resting = when_resting;
}

void diagnosis_leaving(void) {
    notice_of(job.local_rank)->leaving = true;
}

void diagnosis_close(void) {
    events.resting = NULL;
    sweep_close();
    standstill_close();
}
