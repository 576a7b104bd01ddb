/* The life of a host's ranks: starting, signalling and removing them. */
#include "keeper/keeper.h"

#include "base/clock.h"
#include "base/error.h"
#include "keeper/job.h"
#include "step.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    STARTS_PER_TURN = 16,
    /* What ranks leave behind, such as the `tee` of a pipeline, has this long to finish. */
    STRAGGLER_TIME = 500 * MILLISECOND,
    SIGNAL_MEMORY = 2 * SECOND,
    STRAGGLER_POLL = 5 * MILLISECOND,
};

uint8_t keeper_secret[JOB_SECRET_BYTES];
static struct channel parent;
static struct list jobs = LIST_INIT(jobs);
static int unfinished_ranks; /* Running, or still to be started. */
static bool holds_ranks;
static bool is_stopped, has_blamed;
static int64_t signalled_until[NSIG];
static int64_t straggler_deadline;
static struct {
    bool begun, killed;
    int signal, kill_delay;
    struct timer timer;
} ending;

static struct local_job *job_at(struct list *link) {
    return CONTAINER_OF(link, struct local_job, link);
}

void keeper_report(const struct local_job *job, uint32_t kind, int rank, const void *body,
                   size_t bytes) {
    struct header header = {.kind = kind, .job = job ? job->launch.id : 0, .rank = rank};
    channel_send(&parent, header, body, bytes);
}

bool keeper_blame(const struct rank *rank, int status, bool ends_job, const char *format, ...) {
    if (ending.begun) return false;
    has_blamed |= ends_job;
    char what[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    char *text = text_format("rank %d on %s %s", rank->number, rank->job->host_name, what);
    struct bytes report = {0};
    put_failure(&report, status, ends_job, text);
    keeper_report(rank->job, ends_job || !rank->listens ? REPORT_FAILURE : REPORT_DEATH,
                  rank->number, report.data, report.length);
    bytes_free(&report);
    free(text);
    return true;
}

static void for_each_rank(void (*visit)(struct rank *rank, int value), int value) {
    LIST_FOR_EACH (link, &jobs)
        for (int i = 0; i < job_at(link)->started; i++) visit(&job_at(link)->ranks[i], value);
}

/* A rank's process group holds what its wrapper has started. */
static void signal_rank(struct rank *rank, int signal) {
    if (rank->process.pid && kill(-rank->process.pid, signal)) kill(rank->process.pid, signal);
}

static void retire(struct local_job *job) {
    for (int i = 0; i < job->started && job->launch.rank_options.report_exits; i++) {
        char *line = text_format("rank %d on %s ended with status %d\n", job->ranks[i].number,
                                 job->host_name, job->ranks[i].status);
        streams_note(job, line);
        free(line);
    }
    keeper_report(job, REPORT_DONE, NO_RANK, NULL, 0);
    list_remove(&job->link);
    server_close(job);
    launch_free(&job->launch);
    words_free(&job->environment);
    bytes_free(&job->processes);
    free(job->path);
    free(job->bindings);
    free(job->seats);
    free(job->ranks);
    free(job);
}

static void check_done(struct timer *timer) {
    if (unfinished_ranks) return;
    process_spare_daemons(!ending.begun && !has_blamed);
    if (process_reap()) {
        if (!ending.begun && filter_is_working(getpid()))
            straggler_deadline = loop_time() + STRAGGLER_TIME;
        /* A program may outlive its wrapper while it acts on a signal, until kill_ranks. */
        if (ending.begun ? !ending.killed : loop_time() < straggler_deadline) {
            timer_start(timer, STRAGGLER_POLL, check_done);
            return;
        }
        process_kill_descendants();
    }
    LIST_FOR_EACH (link, &jobs) {
        struct local_job *job = job_at(link);
        for (int i = 0; i < job->started; i++)
            for (int stream = 0; stream < 2; stream++)
                stream_finish(&job->ranks[i].streams[stream]);
        if (!job->open_streams) retire(job);
    }
}

void keeper_check_done(void) {
    static struct timer timer;
    if (!unfinished_ranks) timer_start(&timer, -1, check_done);
}

static void count_finished(int ranks) {
    unfinished_ranks -= ranks;
    if (ranks) straggler_deadline = loop_time() + STRAGGLER_TIME;
    keeper_check_done();
}

static void rank_ended(struct child *process, int wait_status) {
    server_rank_ended(CONTAINER_OF(process, struct rank, process), wait_status);
    count_finished(1);
}

static void stop_starting(struct local_job *job) {
    timer_stop(&job->starter);
    count_finished(job->rank_count - job->started);
    job->rank_count = job->started;
}

static void fail_to_start(struct local_job *job, int status) {
    keeper_blame(&job->ranks[job->started], status, true, "cannot start: %s", error_detail());
    stop_starting(job);
}

/* A few at a time, so that a signal is felt at once. Ranks sleep in MPI_Init until the last has
 * started: awake, they would wait for it on the processors that starting it needs. */
static void start_some(struct timer *timer) {
    struct local_job *job = CONTAINER_OF(timer, struct local_job, starter);
    for (int i = 0; i < STARTS_PER_TURN && job->started < job->rank_count; i++) {
        int status = start_rank(&job->ranks[job->started]);
        if (status) {
            fail_to_start(job, status);
            break;
        }
        if (is_stopped) signal_rank(&job->ranks[job->started], SIGSTOP);
        job->started++;
    }
    if (job->started < job->rank_count) {
        timer_start(timer, 0, start_some);
        return;
    }
    keeper_report(job, REPORT_STARTED, NO_RANK, job->processes.data, job->processes.length);
    input_begin();
    if (!holds_ranks) server_admit(job);
}

static void launch_job(int node, struct reader *body) {
    struct launch launch = get_launch(body);
    int host = body->failed ? -1 : launch_host_at(&launch, node), count = 0;
    for (int rank = 0; host >= 0 && rank < launch.size; rank++)
        count += launch.host_of_rank[rank] == host;
    if (!count) {
        launch_free(&launch);
        return;
    }
    struct local_job *job = array_new(1, sizeof *job);
    *job = (struct local_job){.launch = launch,
                              .host_name = launch.host_names.items[host],
                              .ranks = array_new(count, sizeof *job->ranks),
                              .segment_fd = -1,
                              .layout_fd = -1,
                              .name_fd = -1,
                              .fewest_programs = INT_MAX,
                              .records_fd = -1,
                              .listener.fd = -1,
                              .prepared_program = -1};
    for (int rank = 0; rank < launch.size; rank++)
        if (launch.host_of_rank[rank] == host)
            job->ranks[job->rank_count++] = (struct rank){
                .job = job, .number = rank, .process.ended = rank_ended, .pmi.input.fd = -1};
    list_append(&jobs, &job->link);
    unfinished_ranks += count;
    int status = start_prepare(job);
    if (status)
        fail_to_start(job, status);
    else
        start_some(&job->starter);
}

static void kill_ranks(struct timer *timer) {
    (void)timer;
    ending.killed = true;
    for_each_rank(signal_rank, SIGKILL);
    process_kill_descendants();
}

/* In a Slurm step, a signal that the keeper has just had was sent to every process of the step. */
static bool ranks_have_had(int signal) {
    bool have = clock_nanoseconds() < signalled_until[signal];
    signalled_until[signal] = 0;
    return have;
}

static void pass_signal(int signal) {
    if (signal == SIGSTOP || signal == SIGCONT) is_stopped = signal == SIGSTOP;
    if (signal == SIGCONT || !ranks_have_had(signal)) for_each_rank(signal_rank, signal);
}

static void ask_ranks_to_end(struct timer *timer) {
    pass_signal(ending.signal);
    for_each_rank(signal_rank, SIGCONT);
    timer_start(timer, (int64_t)ending.kill_delay * MILLISECOND, kill_ranks);
}

static void release_if(struct rank *rank, int stage) {
    if ((int)rank->stage == stage) server_hang_up(rank);
}

static void begin_ending(struct reader *body) {
    ending.begun = true;
    process_spare_daemons(false);
    ending.signal = get_int_between(body, 1, SIGRTMAX);
    int delay = get_int(body);
    ending.kill_delay = get_int(body);
    LIST_FOR_EACH (link, &jobs) stop_starting(job_at(link));
    for_each_rank(release_if, ABORTED);
    timer_start(&ending.timer, (int64_t)delay * MILLISECOND, ask_ranks_to_end);
}

static void answer_survey(struct reader *body) {
    struct words objects = get_words(body);
    struct bytes counts = {0};
    for (int i = 0; i < objects.count; i++) put_int(&counts, binding_count(objects.items[i]));
    keeper_report(NULL, REPORT_COUNT, NO_RANK, counts.data, counts.length);
    bytes_free(&counts);
    words_free(&objects);
}

static bool obey(struct channel *channel, const struct header *header, struct reader *body) {
    (void)channel;
    switch (header->kind) {
    case KEEPER_SECRET: get_exactly(body, keeper_secret, sizeof keeper_secret); return true;
    case KEEPER_SURVEY: answer_survey(body); return true;
    case KEEPER_HOLD: holds_ranks = true; return true;
    case KEEPER_RELEASE:
        LIST_FOR_EACH (link, &jobs) server_admit(job_at(link));
        return true;
    case KEEPER_LAUNCH: launch_job(header->node, body); return true;
    case KEEPER_INPUT: input_give(body->data, body->length); return true;
    case KEEPER_CREDIT: streams_add_credit(get_int_between(body, 0, INT_MAX)); return true;
    case KEEPER_RECORDS:
        LIST_FOR_EACH (link, &jobs)
            if (job_at(link)->launch.id == header->job) server_give_records(job_at(link), body);
        return true;
    case KEEPER_DEATH:
        LIST_FOR_EACH (link, &jobs)
            if (job_at(link)->launch.id == header->job)
                server_tell_death(job_at(link), header->rank);
        return true;
    case KEEPER_SIGNAL: pass_signal(get_int_between(body, 0, SIGRTMAX)); return true;
    case KEEPER_END: begin_ending(body); return true;
    default: return false;
    }
}

static void parent_gone(struct channel *channel, bool damaged) {
    (void)channel;
    ending.begun = true;
    kill_ranks(NULL);
    _exit(damaged);
}

/* Signals come by message. A batch system that signals every process must not cut short the time
 * that ranks have to end. */
static void note_signal(int signal) {
    if (step_holds_us()) signalled_until[signal] = clock_nanoseconds() + SIGNAL_MEMORY;
}

void keeper_run(int parent_fd) {
    /* With a group and a name of its own, it outlives a SIGKILL aimed at mpirun by either. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, KEEPER_NAME);
    process_adopt_orphans();
    loop_open(note_signal);
    parent = (struct channel){.received = obey, .ended = parent_gone};
    channel_open(&parent, parent_fd, parent_fd);
    loop_run();
}
