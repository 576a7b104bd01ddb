#include "engine/request.h"

#include "base/error.h"
#include "base/memory.h"
#include "datatype/buffer.h"
#include "engine/wait.h"

#include <stdlib.h>

static const struct request_methods no_methods;

struct request request_finished = {
    .object = {REQUEST_FINISHED_INDEX, OBJECT_REQUEST, NO_ENDPOINT, .references = 1},
    .state = REQUEST_COMPLETE,
    .status = {.source = SL_ANY_SOURCE, .tag = SL_ANY_TAG},
    .methods = &no_methods,
};

int request_init(struct request *request, const struct request_methods *methods,
                 struct object *owner, void (*destroy)(struct object *)) {
    *request = (struct request){.state = methods->start ? REQUEST_INACTIVE : REQUEST_ACTIVE,
                                .status = STATUS_EMPTY,
                                .methods = methods,
                                .owner = owner};
    int error = object_init(&request->object, OBJECT_REQUEST, destroy);
    if (error || !owner) return error;
    object_retain(owner);
    request->object.endpoint = owner->endpoint;
    return SL_SUCCESS;
}

void request_destroy(struct request *request) {
    if (request->owner) object_release(request->owner);
    object_forget(&request->object);
}

void request_announce(struct request *request) {
    void (*completed)(struct request *) = request->completed;
    request->completed = NULL;
    if (request->follower)
        wait_rouse(request->follower);
    else
        endpoint_or_first(endpoint_of(&request->object))->stirred = true;
    if (completed) completed(request);
}

int request_finish(struct request *request, struct status *status) {
    request_wait(request);
    const struct status *result = request_status(request);
    int error = result->error;
    if (status) *status = *result;
    request_retire(request);
    return error;
}

void requests_await(bool (*matters)(const struct request *request, const void *subject),
                    const void *subject) {
    struct wait wait = wait_begin(NULL);
    for (uint32_t slot = 0; slot < object_tables[OBJECT_REQUEST].used;) {
        const struct request *request = request_pending_at(slot);
        if (request && matters(request, subject))
            wait_step(&wait);
        else
            slot++;
    }
    wait_end(&wait);
}

int request_start(struct request *request) {
    if (!request->methods->start)
        return FAIL(
            SL_ERR_REQUEST,
            "the request is not persistent; only those made by an *_init call can be started");
    if (request->state != REQUEST_INACTIVE)
        return FAIL(SL_ERR_REQUEST,
                    "the request is still active; wait for it before starting it again");
    request->state = REQUEST_ACTIVE;
    request->status = STATUS_EMPTY;
    int error = request->methods->start(request);
    if (error) request->state = REQUEST_INACTIVE;
    return error;
}

int request_cancel(struct request *request) {
    if (request->state == REQUEST_INACTIVE)
        return FAIL(SL_ERR_REQUEST,
                    "the persistent request is not active, so there is nothing to cancel");
    return request->methods->cancel ? request->methods->cancel(request) : SL_SUCCESS;
}

_Atomic size_t requests_left_behind;

static void release_freed(struct request *request) {
    requests_left_behind--;
    request_release(request);
}

void request_free(struct request *request) {
    requests_left_behind++;
    if (request_pending(request))
        request->completed = release_freed;
    else
        release_freed(request);
}

bool request_was_freed(const struct request *request) {
    return request->completed == release_freed;
}

static void request_delete(struct object *object) {
    struct request *request = (struct request *)object;
    if (request->methods->release) request->methods->release(request);
    request_destroy(request);
    free(object);
}

void *request_new(size_t bytes, const struct request_methods *methods, struct object *owner) {
    struct request *request = allocate(1, bytes, "requests");
    if (!request || !request_init(request, methods ? methods : &no_methods, owner, request_delete))
        return request;
    free(request);
    return NULL;
}

static void report_device_failure(struct request *request) {
    (void)request;
    gpu_report_failure();
}

void request_check_device(struct request *request, const struct buffer *buffer) {
    static const struct request_methods methods = {.report = report_device_failure};
    if (buffer && !buffer_on_device(buffer)) return;
    request->status.error = SL_ERR_OTHER;
    request->methods = &methods;
}
