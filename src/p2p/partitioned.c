/* Each partition is a message of its own, which leaves as soon as it is ready.
 *
 * The two ends pair up in the order in which they were made, whatever order they are started in. So
 * the sender introduces itself at once, with the tags and the length of its messages. */
#include "p2p/partitioned.h"

#include "base/error.h"
#include "base/memory.h"
#include "engine/engine.h"
#include "engine/wait.h"
#include "p2p/revoked.h"

#include <limits.h>
#include <stdlib.h>

/* Flipped in a context's id, these give two more that ordinary messages cannot match. */
#define INTRODUCTIONS ((uint64_t)1 << 63)
#define DATA ((uint64_t)3 << 62)

/* Beyond this many, short partitions share messages of about this length. */
enum { MOST_SHORT_MESSAGES = 1024, SHORT_MESSAGE = 4 << 10 };

/* Of the sender's buffer into messages. */
struct division {
    size_t bytes, step;
    int first_tag, count;
};

struct part {
    struct partitioned *whole;
    int unready; /* Partitions. */
    bool done;
};

struct partitioned {
    struct request request;
    struct buffer buffer;
    struct context context;
    const struct context *parent;
    int rank, tag;
    bool sending;
    bool introducing; /* The introduction holds a reference to this request. */
    struct task task;
    struct division division;
    struct part *parts; /* One for each message. */
    char *packed;       /* A receiver's, if messages would split the elements of its datatype. */
    int unfinished, partitions, per_message;
    bool ready[];
};

static void release(struct request *request) {
    struct partitioned *self = (struct partitioned *)request;
    buffer_release(&self->buffer);
    free(self->parts);
    free(self->packed);
}

/* As far as it fits. */
static struct buffer buffer_of_part(const struct partitioned *self, int index) {
    const struct buffer *whole = &self->buffer;
    size_t offset = min_size((size_t)index * self->division.step, whole->bytes),
           bytes = buffer_share(whole, offset, self->division.step);
    if (self->packed) return buffer_of_bytes(self->packed + offset, bytes);
    int64_t distance = whole->type && offset
                           ? (int64_t)offset / whole->type->size * whole->type->extent
                           : (int64_t)offset;
    return buffer_moved((struct buffer){whole->base, whole->type, bytes}, distance);
}

static void count_down(struct partitioned *self, int error) {
    if (!self->request.status.error) self->request.status.error = error;
    if (!--self->unfinished) request_complete(&self->request);
}

static void end_part(struct part *part, struct request *transfer) {
    struct partitioned *self = part->whole;
    struct status status = transfer->status;
    request_release(transfer);
    size_t offset = (size_t)(part - self->parts) * self->division.step;
    if (self->packed && status.bytes)
        buffer_write(&self->buffer, offset, self->packed + offset, status.bytes);
    part->done = true;
    self->request.status.bytes += status.bytes;
    count_down(self, status.error ? status.error : buffer_outcome(&self->buffer));
}

static void transferred(struct request *transfer) {
    end_part(transfer->listener, transfer);
}

/* A failure shows when the round completes. */
static void transfer(struct partitioned *self, int index) {
    struct buffer buffer = buffer_of_part(self, index);
    int tag = self->division.first_tag + index;
    struct request *request;
    int error = self->parent->revoked ? SL_ERR_REVOKED
                : self->sending
                    ? p2p_isend(&buffer, self->rank, tag, &self->context, SEND_STANDARD, &request)
                    : p2p_irecv(&buffer, self->rank, tag, &self->context, &request);
    if (error)
        count_down(self, error);
    else if (!request_listen(request, transferred, &self->parts[index]))
        end_part(&self->parts[index], request);
}

static bool make_parts(struct partitioned *self) {
    const struct datatype *type = self->buffer.type;
    if (!self->parts)
        self->parts = allocate((size_t)self->division.count, sizeof *self->parts, "partitions");
    if (self->packed || !type || !type->size || self->division.count == 1 ||
        self->division.step % (size_t)type->size == 0)
        return self->parts;
    return (self->packed = allocate_bytes(self->buffer.bytes, "partitions")) && self->parts;
}

static void begin_round(struct partitioned *self) {
    bool has_source = !self->sending && self->rank != SL_PROC_NULL;
    self->request.status =
        self->sending
            ? STATUS_EMPTY
            : (struct status){.source = self->rank, .tag = has_source ? self->tag : SL_ANY_TAG};
    int error = make_parts(self) ? SL_SUCCESS : SL_ERR_NO_MEM,
        count = error ? 0 : self->division.count;
    self->unfinished = count + 1;
    for (int index = 0; index < count; index++) {
        int left = self->partitions - index * self->per_message;
        self->parts[index] =
            (struct part){self, left < self->per_message ? left : self->per_message, false};
        if (!self->parts[index].unready) transfer(self, index);
    }
    count_down(self, error);
}

static int start(struct request *request) {
    struct partitioned *self = (struct partitioned *)request;
    memset(self->ready, false, (size_t)self->partitions);
    if (self->sending && !make_parts(self)) return SL_ERR_NO_MEM;
    if (self->sending || !self->introducing) begin_round(self);
    return SL_SUCCESS;
}

static void report(struct request *request) {
    const struct partitioned *self = (struct partitioned *)request;
    if (request->status.error == SL_ERR_REVOKED) report_revoked();
    if (request->status.error == SL_ERR_PROC_FAILED)
        report_dead_peer(context_peer(self->parent, self->rank));
    if (request->status.error == SL_ERR_OTHER && gpus.failed) gpu_report_failure();
    if (request->status.error == SL_ERR_TRUNCATE)
        error_record(
            "the partitions from rank %d have %zu bytes, and the receive has room for only %zu",
            self->rank, self->division.bytes, self->buffer.bytes);
}

static const struct request_methods methods = {
    .start = start, .report = report, .release = release};

/* A task, because a receive cannot be posted from inside the matching of another. */
static enum task_state after_introduction(struct task *task) {
    struct partitioned *self = CONTAINER_OF(task, struct partitioned, task);
    self->introducing = false;
    if (!self->sending && request_pending(&self->request)) begin_round(self);
    object_release(&self->request.object);
    return TASK_BLOCKED;
}

static void introduced(struct request *introduction) {
    struct partitioned *self = introduction->listener;
    request_release(introduction);
    task_wake(&self->task);
}

static void divide(struct partitioned *self) {
    static int tags_used;
    size_t partitions = max_size((size_t)self->partitions, 1),
           each = self->buffer.bytes / partitions;
    size_t most = max_size(MOST_SHORT_MESSAGES, self->buffer.bytes / SHORT_MESSAGE);
    self->per_message = (int)((partitions + most - 1) / most);
    int count = (int)((partitions - 1) / (size_t)self->per_message + 1);
    if (tags_used > INT_MAX - count) tags_used = 0;
    self->division =
        (struct division){self->buffer.bytes, each * (size_t)self->per_message, tags_used, count};
    tags_used += count;
}

static int introduce(struct partitioned *self, const struct context *context) {
    struct context introductions = *context;
    struct buffer news = buffer_of_bytes(&self->division, sizeof self->division);
    struct request *request;
    introductions.id ^= INTRODUCTIONS;
    self->division.count = 1; /* All that a receiver gets if nobody introduces itself. */
    if (self->sending) divide(self);
    int error = self->sending ? p2p_isend(&news, self->rank, self->tag, &introductions,
                                          SEND_STANDARD, &request)
                              : p2p_irecv(&news, self->rank, self->tag, &introductions, &request);
    if (error) return error;
    self->introducing = true;
    object_retain(&self->request.object);
    if (request_listen(request, introduced, self)) return SL_SUCCESS;
    request_release(request);
    task_wake(&self->task);
    return SL_SUCCESS;
}

int partitioned_init(enum side side, const struct buffer *buffer, int partitions, int rank, int tag,
                     struct context *context, struct request **request) {
    if (partitions < 0)
        return FAIL(SL_ERR_ARG, "there are %d partitions; the number cannot be negative",
                    partitions);
    if (rank == SL_ANY_SOURCE)
        return FAIL(SL_ERR_RANK, "a partitioned receive cannot use MPI_ANY_SOURCE");
    if (tag == SL_ANY_TAG) return FAIL(SL_ERR_TAG, "a partitioned receive cannot use MPI_ANY_TAG");
    struct partitioned *self =
        request_new(sizeof *self + (size_t)partitions, &methods, context->owner);
    if (!self) return SL_ERR_NO_MEM;
    buffer_retain(buffer);
    self->buffer = *buffer;
    self->parent = context;
    self->context = *context;
    self->context.id ^= DATA;
    self->sending = side == SENDER;
    self->rank = rank;
    self->tag = tag;
    self->partitions = partitions;
    task_init(&self->task, context->endpoint, after_introduction);
    int error = introduce(self, context);
    if (error)
        object_release(&self->request.object);
    else
        *request = &self->request;
    return error;
}

static int check(const struct request *request, bool sending, int partition) {
    const struct partitioned *self = (const struct partitioned *)request;
    if (request->methods != &methods || self->sending != sending)
        return FAIL(SL_ERR_REQUEST, "the request was not made by %s",
                    sending ? "MPI_Psend_init" : "MPI_Precv_init");
    if (partition < 0 || partition >= self->partitions)
        return FAIL(SL_ERR_ARG, "partition %d is outside 0 to %d", partition, self->partitions - 1);
    return SL_SUCCESS;
}

int pready(int partition, struct request *request) {
    struct partitioned *self = (struct partitioned *)request;
    int error = check(request, true, partition);
    if (error) return error;
    if (request->state == REQUEST_INACTIVE)
        return FAIL(SL_ERR_REQUEST, "the request is not active; call MPI_Start first");
    if (self->ready[partition])
        return FAIL(SL_ERR_ARG, "partition %d is already marked ready", partition);
    self->ready[partition] = true;
    if (!--self->parts[partition / self->per_message].unready)
        transfer(self, partition / self->per_message);
    return SL_SUCCESS;
}

int pready_range(int low, int high, struct request *request) {
    int error = check(request, true, high);
    for (int partition = low; !error && partition <= high; partition++)
        error = pready(partition, request);
    return error;
}

int pready_list(int length, const int *partitions, struct request *request) {
    int error = SL_SUCCESS;
    for (int index = 0; !error && index < length; index++)
        error = pready(partitions[index], request);
    return error;
}

static bool has_arrived(const struct request *request, int partition) {
    const struct partitioned *self = (const struct partitioned *)request;
    if (!request || !request_pending(request)) return true;
    if (self->introducing || !self->division.step) return false;
    size_t each = self->buffer.bytes / (size_t)self->partitions, start = (size_t)partition * each;
    for (size_t index = start / self->division.step;
         index * self->division.step < start + each && index < (size_t)self->division.count;
         index++)
        if (!self->parts[index].done) return false;
    return true;
}

int parrived(struct request *request, int partition, int *arrived) {
    int error = request ? check(request, false, partition) : SL_SUCCESS;
    if (error) return error;
    if (!has_arrived(request, partition)) engine_poll(endpoint_of(&request->object));
    *arrived = has_arrived(request, partition);
    if (!*arrived) wait_tested_in_vain(endpoint_of(&request->object), NULL, NULL);
    return SL_SUCCESS;
}
