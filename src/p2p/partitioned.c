/* The two ends pair up in the order in which they were made, whatever order they are started in.
 * So the sender introduces itself at once with a tag of its own, and its data carries that tag. */
#include "p2p/partitioned.h"

#include "base/error.h"
#include "engine/engine.h"
#include "engine/wait.h"

#include <limits.h>

/* Flipped in a context's id, these give two more that ordinary messages cannot match. */
#define INTRODUCTIONS ((uint64_t)1 << 63)
#define DATA ((uint64_t)3 << 62)

struct partitioned {
    struct request request;
    struct buffer buffer;
    struct context context;
    const struct context *parent;
    int rank, tag, data_tag;
    bool sending;
    bool introducing;         /* The introduction holds a reference to this request. */
    struct request *transfer; /* This round's. */
    struct task task;
    int partitions, unready;
    bool ready[];
};

static void drop_transfer(struct partitioned *self) {
    if (self->transfer) request_release(self->transfer);
    self->transfer = NULL;
}

static void release(struct request *request) {
    drop_transfer((struct partitioned *)request);
    buffer_release(&((struct partitioned *)request)->buffer);
}

static void end_round(struct partitioned *self) {
    self->request.status = self->transfer->status;
    if (self->rank != SL_PROC_NULL && !self->sending) self->request.status.tag = self->tag;
    request_complete(&self->request);
}

static void transferred(struct request *transfer) {
    end_round(transfer->listener);
}

static int transfer(struct partitioned *self) {
    if (self->parent->revoked) {
        self->request.status.error = SL_ERR_REVOKED;
        request_complete(&self->request);
        return SL_SUCCESS;
    }
    struct request *request;
    int error = self->sending ? p2p_isend(&self->buffer, self->rank, self->data_tag, &self->context,
                                          SEND_STANDARD, &request)
                              : p2p_irecv(&self->buffer, self->rank, self->data_tag, &self->context,
                                          &request);
    if (error) return error;
    self->transfer = request;
    if (!request_listen(request, transferred, self)) end_round(self);
    return SL_SUCCESS;
}

static int start(struct request *request) {
    struct partitioned *self = (struct partitioned *)request;
    drop_transfer(self);
    memset(self->ready, false, (size_t)self->partitions);
    self->unready = self->partitions;
    return (self->sending ? self->unready : self->introducing) ? SL_SUCCESS : transfer(self);
}

static void report(struct request *request) {
    struct partitioned *self = (struct partitioned *)request;
    if (request->status.error && self->transfer) request_status(self->transfer);
}

static const struct request_methods methods = {
    .start = start, .report = report, .release = release};

/* A task, because a receive cannot be posted from inside the matching of another. */
static enum task_state after_introduction(struct task *task) {
    struct partitioned *self = CONTAINER_OF(task, struct partitioned, task);
    self->introducing = false;
    if (!self->sending && request_pending(&self->request) &&
        (self->request.status.error = transfer(self)))
        request_complete(&self->request);
    object_release(&self->request.object);
    return TASK_BLOCKED;
}

static void introduced(struct request *introduction) {
    struct partitioned *self = introduction->listener;
    request_release(introduction);
    task_wake(&self->task);
}

static int introduce(struct partitioned *self, const struct context *context) {
    static int senders;
    struct context introductions = *context;
    struct buffer tag = buffer_of_bytes(&self->data_tag, sizeof self->data_tag);
    struct request *request;
    introductions.id ^= INTRODUCTIONS;
    if (self->sending) self->data_tag = senders = senders % INT_MAX + 1;
    int error = self->sending ? p2p_isend(&tag, self->rank, self->tag, &introductions,
                                          SEND_STANDARD, &request)
                              : p2p_irecv(&tag, self->rank, self->tag, &introductions, &request);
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
    return --self->unready ? SL_SUCCESS : transfer(self);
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

int parrived(struct request *request, int partition, int *arrived) {
    int error = request ? check(request, false, partition) : SL_SUCCESS;
    if (error) return error;
    if (request && request_pending(request)) engine_poll(endpoint_of(&request->object));
    *arrived = !request || !request_pending(request);
    if (!*arrived) wait_tested_in_vain(endpoint_of(&request->object), NULL, NULL);
    return SL_SUCCESS;
}
