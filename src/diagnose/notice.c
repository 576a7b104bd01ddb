/* Starts and ends diagnosis in a rank. */
#include "diagnose/notice.h"

#include "base/settings.h"
#include "boot/boot.h"
#include "diagnose/deserter.h"
#include "diagnose/observe.h"
#include "diagnose/sweep.h"
#include "p2p/held.h"
#include "world/diagnosis.h"

#include <errno.h>
#include <sys/prctl.h>

static struct anchor anchor = {.waits = &wait_state,
                               .lock = &engine_lock,
                               .peers = &peer_table,
                               .objects = object_tables,
                               .predefined = {&comm_world, &comm_self},
                               .posted = &posted_queue,
                               .unexpected = &unexpected_queue,
                               .posted_dated = &posted_dated,
                               .aside = &held_aside};

static int64_t when_resting(int64_t now) {
    posted_date_new();
    return (int64_t)min_size((size_t)deserter_look(now), (size_t)sweep_take_part(now));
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
    notice->mark = NOTICE_MARK;
    /* This lifts only Yama's rule that a tracer be an ancestor. Other users stay shut out. */
    if (settings.inspectable) prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sweep_open();
    wait_state.when_resting = when_resting;
}

void diagnosis_leaving(void) {
    notice_of(job.local_rank)->leaving = true;
}

void diagnosis_close(void) {
    wait_state.when_resting = NULL;
    sweep_close();
}
