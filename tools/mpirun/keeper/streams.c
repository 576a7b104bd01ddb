/* Ranks' standard streams: output goes up in whole lines, and input comes down to one rank. */
#include "base/clock.h"
#include "keeper/job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A line is sent unfinished once it passes the first, or all of the host's pass the second. */
enum { LINE_MAX_BYTES = 4 << 20, UNFINISHED_MAX_BYTES = 32 << 20, READ_BYTES = 64 << 10 };

static int64_t credit = OUTPUT_WINDOW_BYTES;
static size_t unfinished_bytes;
static struct list paused = LIST_INIT(paused);

static void hold(struct stream *stream, const char *data, size_t bytes) {
    bytes_append(&stream->line, data, bytes);
    unfinished_bytes += bytes;
}

static void send_held(struct stream *stream) {
    struct bytes *line = &stream->line;
    if (!line->length) return;
    keeper_report(stream->rank->job, stream->kind, stream->rank->number, line->data, line->length);
    credit -= (int64_t)line->length;
    unfinished_bytes -= line->length;
    bytes_free(line);
}

static void prompt_expired(struct timer *timer) {
    struct stream *stream = CONTAINER_OF(timer, struct stream, prompt);
    if (list_empty(&stream->paused)) send_held(stream);
}

static void take(struct stream *stream, const char *data, size_t bytes) {
    const struct launch *launch = &stream->rank->job->launch;
    const char *newline = memrchr(data, '\n', bytes);
    size_t whole = launch->size == 1 ? bytes : newline ? (size_t)(newline + 1 - data) : 0;
    if (whole) {
        hold(stream, data, whole);
        send_held(stream);
    }
    hold(stream, data + whole, bytes - whole);
    if (stream->line.length > LINE_MAX_BYTES || unfinished_bytes > UNFINISHED_MAX_BYTES)
        send_held(stream);
    if (stream->line.length && stream->rank->number == launch->input_rank)
        timer_start(&stream->prompt, (int64_t)launch->prompt_delay * MILLISECOND, prompt_expired);
}

/* The pipe is left blocking, which saves a call for each: it is read only when epoll says so. */
static void read_output(struct watch *watch) {
    static char block[READ_BYTES];
    struct stream *stream = CONTAINER_OF(watch, struct stream, pipe);
    do {
        if (credit <= 0) {
            loop_watch(watch, 0);
            list_append(&paused, &stream->paused);
            return;
        }
        ssize_t got = read(watch->fd, block, sizeof block);
        if (got <= 0) break;
        take(stream, block, (size_t)got);
        if (!stream->last_reading) return;
    } while (true);
    send_held(stream);
    timer_stop(&stream->prompt);
    loop_close(watch);
    stream->rank->job->open_streams--;
    keeper_check_done();
}

void stream_open(struct stream *stream, struct rank *rank, uint32_t kind, int fd) {
    *stream = (struct stream){.pipe = {.fd = fd, .ready = read_output}, .rank = rank, .kind = kind};
    list_init(&stream->paused);
    rank->job->open_streams++;
    loop_watch(&stream->pipe, EPOLLIN);
}

/* A process outside the job may hold the pipe open, so its end is not waited for. */
void stream_finish(struct stream *stream) {
    if (stream->pipe.fd < 0 || stream->last_reading) return;
    stream->last_reading = true;
    fcntl(stream->pipe.fd, F_SETFL, O_NONBLOCK);
    if (list_empty(&stream->paused)) read_output(&stream->pipe);
}

/* Streams take turns: each was readable when it paused, and reads as it resumes. */
void streams_add_credit(int bytes) {
    credit += bytes;
    while (credit > 0 && !list_empty(&paused)) {
        struct stream *stream = CONTAINER_OF(paused.next, struct stream, paused);
        list_remove(&stream->paused);
        loop_watch(&stream->pipe, EPOLLIN);
        read_output(&stream->pipe);
    }
}

void streams_note(const struct local_job *job, const char *line) {
    keeper_report(job, REPORT_ERRORS, NO_RANK, line, strlen(line));
    credit -= (int64_t)strlen(line);
}

/* The supervisor sends one block of input, and the next when this one has been taken. */
static struct watch input = {.fd = -1};
static struct bytes pending_input;

static void write_input(struct watch *watch) {
    ssize_t written = write(watch->fd, pending_input.data, pending_input.length);
    if (written < 0 && errno != EAGAIN) {
        loop_close(watch);
        return;
    }
    if (written > 0) bytes_drop_front(&pending_input, (size_t)written);
    loop_watch(watch, pending_input.length ? EPOLLOUT : 0);
    if (!pending_input.length) keeper_report(NULL, REPORT_INPUT_TAKEN, NO_RANK, NULL, 0);
}

int input_open(void) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    input = (struct watch){.fd = ends[1], .ready = write_input};
    keeper_report(NULL, REPORT_INPUT_TAKEN, NO_RANK, NULL, 0);
    return ends[0];
}

void input_give(const char *data, size_t bytes) {
    if (!bytes) loop_close(&input);
    if (input.fd < 0) return;
    bytes_append(&pending_input, data, bytes);
    write_input(&input);
}
