/* The keeper's side of boot/protocol.h: admits ranks, and follows each through MPI. */
#include "base/clock.h"
#include "base/error.h"
#include "boot/method.h"
#include "inspection.h"
#include "keeper/job.h"
#include "os/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

/* When a rank's connection breaks, its wrapper has this long to end and give a status. */
enum { VANISH_TIME = 500 * MILLISECOND, ACCEPTS_PER_TURN = 64 };

struct caller {
    struct channel channel;
    struct list link;
    struct local_job *job;
    struct rank *rank; /* Once it is admitted. */
};

static struct list callers = LIST_INIT(callers);

static struct caller *caller_of(struct channel *channel) {
    return CONTAINER_OF(channel, struct caller, channel);
}

static void dismiss(struct caller *caller) {
    channel_close(&caller->channel);
    if (caller->rank) caller->rank->connection = NULL;
    list_remove(&caller->link);
    free(caller);
}

void server_hang_up(struct rank *rank) {
    if (rank->connection) dismiss(caller_of(rank->connection));
}

static void answer(struct channel *channel, uint32_t kind, const void *body, size_t bytes) {
    channel_send(channel, (struct header){.kind = kind}, body, bytes);
}

static void refuse(struct caller *caller, const char *reason) {
    answer(&caller->channel, RANK_REFUSED, reason, strlen(reason));
}

static int compare_rank(const void *number, const void *rank) {
    int wanted = *(const int *)number, found = ((const struct rank *)rank)->number;
    return (wanted > found) - (wanted < found);
}

static void welcome(struct caller *caller, struct rank *rank) {
    struct local_job *job = caller->job;
    caller->rank = rank;
    rank->connection = &caller->channel;
    rank->stage = IN_MPI;
    int appnum = launch_program_of(&job->launch, rank->number);
    int own[] = {appnum, job->launch.programs[appnum].ranks};
    memcpy(job->welcome.data, own, sizeof own);
    channel_pass_descriptor(&caller->channel, job->segment_fd);
    answer(&caller->channel, RANK_WELCOME, job->welcome.data, job->welcome.length);
    if (!job->any_joined) keeper_report(job, REPORT_JOINED, rank->number, NULL, 0);
    job->any_joined = true;
}

static void admit(struct caller *caller, int number, int version) {
    struct local_job *job = caller->job;
    struct rank *rank =
        bsearch(&number, job->ranks, (size_t)job->started, sizeof *rank, compare_rank);
    if (version != PROTOCOL_VERSION)
        refuse(caller, "the program's Sluice library and mpirun are of different versions");
    else if (!rank)
        refuse(caller, "this host has no such rank");
    else if (rank->stage == BEFORE_INIT)
        welcome(caller, rank);
    else if (rank->stage == IN_MPI || job->launch.size == 1)
        answer(&caller->channel, RANK_TAKEN, NULL, 0);
    else
        refuse(caller, "this rank has run an MPI program already; give each program an mpirun");
}

/* Frees the contents. */
static int make_file(struct bytes *contents) {
    int fd = memfd_create("sluice-job", MFD_CLOEXEC);
    if (fd < 0 || write(fd, contents->data, contents->length) != (ssize_t)contents->length)
        fatal("cannot share the job's description with its ranks: %s", strerror(errno));
    bytes_free(contents);
    return fd;
}

static void answer_with_file(struct channel *channel, int fd) {
    channel_pass_descriptor(channel, fd);
    answer(channel, RANK_TABLE, NULL, 0);
}

static void offer_records(struct rank *rank) {
    if (!rank->wants_records || rank->exchanges == rank->job->exchanges || !rank->connection)
        return;
    rank->wants_records = false;
    rank->exchanges = rank->job->exchanges;
    answer_with_file(rank->connection, rank->job->records_fd);
}

void server_give_records(struct local_job *job, const struct reader *records) {
    job->exchanges++;
    struct bytes indexed = {0};
    put_indexed(&indexed, job->launch.host_names.count, *records);
    if (job->records_fd >= 0) close(job->records_fd);
    job->records_fd = make_file(&indexed);
    for (int i = 0; i < job->started; i++) offer_records(&job->ranks[i]);
}

static bool hear_caller(struct channel *channel, const struct header *header, struct reader *body) {
    struct rank *rank = caller_of(channel)->rank;
    if (!rank) {
        if (header->kind == CALLER_INSPECTS) inspection_start_agent(channel->input.fd);
        if (header->kind == RANK_JOIN) admit(caller_of(channel), header->rank, get_int(body));
        return header->kind == RANK_JOIN;
    }
    switch (header->kind) {
    case RANK_LAYOUT: answer_with_file(channel, rank->job->layout_fd); return true;
    case RANK_EXCHANGE:
        if (rank == rank->job->ranks)
            keeper_report(rank->job, REPORT_RECORD, rank->number, body->data, body->length);
        rank->wants_records = true;
        offer_records(rank);
        return true;
    case RANK_LEDGER:
        keeper_report(rank->job, REPORT_LEDGER, rank->number, body->data, body->length);
        return true;
    case RANK_LEAVE: rank->stage = FINALISED; return false;
    case RANK_ABORT: {
        int code = get_int(body);
        rank->stage = ABORTED;
        return keeper_blame(rank, boot_abort_status(code), true, "aborted the job with code %d",
                            code);
    }
    default: return false;
    }
}

static void blame_vanished(struct timer *timer) {
    keeper_blame(CONTAINER_OF(timer, struct rank, vanished), EXIT_FAILURE, true,
                 "has gone without calling MPI_Finalize, while its wrapper runs on");
}

static void caller_gone(struct channel *channel, bool damaged) {
    (void)damaged;
    struct rank *rank = caller_of(channel)->rank;
    if (rank && rank->stage == IN_MPI) timer_start(&rank->vanished, VANISH_TIME, blame_vanished);
    dismiss(caller_of(channel));
}

void server_rank_ended(struct rank *rank, int wait_status) {
    while (rank->connection && channel_poll(rank->connection)) continue;
    timer_stop(&rank->vanished);
    if (rank->stage == ABORTED) return;
    char how[128];
    int status = process_describe_end(wait_status, how, sizeof how);
    if (rank->stage == IN_MPI) {
        keeper_blame(rank, status ? status : EXIT_FAILURE, true, "%s%s", how,
                     WIFEXITED(wait_status) ? " without calling MPI_Finalize" : "");
    } else if (status) {
        /* Nobody waits for a rank that has finalised, so the others may finish their work. */
        keeper_blame(rank, status, rank->stage != FINALISED || !WIFEXITED(wait_status), "%s", how);
    } else if (rank->stage == BEFORE_INIT && !rank->job->any_never_joined) {
        rank->job->any_never_joined = true;
        keeper_report(rank->job, REPORT_NEVER_JOINED, rank->number, NULL, 0);
    }
}

static void accept_callers(struct watch *listener) {
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE))
            fatal("cannot admit a rank: %s", strerror(errno));
        if (fd < 0) return;
        if (!socket_is_own_users(fd)) {
            close(fd);
            continue;
        }
        struct caller *caller = array_new(1, sizeof *caller);
        caller->channel = (struct channel){.received = hear_caller, .ended = caller_gone};
        caller->job = CONTAINER_OF(listener, struct local_job, listener);
        list_append(&callers, &caller->link);
        channel_open(&caller->channel, fd, fd);
        channel_poll(&caller->channel);
    }
}

static void write_welcome(struct local_job *job) {
    const struct launch *launch = &job->launch;
    struct bytes *welcome = &job->welcome;
    put_int(welcome, 0); /* The program's number and size, which differ by rank. */
    put_int(welcome, 0);
    put_int(welcome, (int)launch->id);
    put_block(welcome, keeper_secret, sizeof keeper_secret);
    put_int(welcome, launch->size);
    put_int(welcome, launch->universe_size);
    put_int(welcome, job->host_processors);
    put_int(welcome, launch->keeps_ledgers);
    put_block(welcome, job->seats, job->seats ? (size_t)job->rank_count * sizeof *job->seats : 0);
    struct bytes names = {0}, layout = {0};
    int hosts = launch->host_names.count;
    for (int host = 0; host < hosts; host++) put_text(&names, launch->host_names.items[host]);
    boot_write_layout(hosts > 1 ? &layout : welcome, launch->size, launch->host_of_rank, hosts,
                      reader_of(&names));
    if (hosts > 1) job->layout_fd = make_file(&layout);
    bytes_free(&names);
}

int server_open(struct local_job *job) {
    write_welcome(job);
    /* Not the job's id, which a stranger could see on one host and take first on another. */
    uint64_t name = 0;
    int fd = getentropy(&name, sizeof name)
                 ? -1
                 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    job->listener = (struct watch){.fd = fd, .ready = accept_callers};
    snprintf(job->socket_name, sizeof job->socket_name, "sluice-%" PRIx64, name);
    struct sockaddr_un address;
    socklen_t length = launcher_address(job->socket_name, &address);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN))
        return FAIL(SL_ERR_OTHER, "cannot make a Unix socket: %s", strerror(errno));
    return boot_make_segment(&job->segment_fd);
}

void server_admit(struct local_job *job) {
    if (job->listener.fd >= 0) loop_watch(&job->listener, EPOLLIN);
}

void server_close(struct local_job *job) {
    LIST_FOR_EACH (link, &callers) {
        struct caller *caller = CONTAINER_OF(link, struct caller, link);
        if (caller->job == job) dismiss(caller);
    }
    for (int i = 0; i < job->started; i++) timer_stop(&job->ranks[i].vanished);
    loop_close(&job->listener);
    int files[] = {job->segment_fd, job->layout_fd, job->records_fd};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0) close(files[i]);
    bytes_free(&job->welcome);
}
