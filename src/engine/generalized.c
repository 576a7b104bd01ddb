#include "engine/generalized.h"

#include "base/error.h"

struct generalized {
    struct request request;
    struct generalized_callbacks callbacks;
    bool disposed;
};

static int checked(int error, const char *function) {
    return error ? FAIL(error, "the generalised request's %s function failed", function)
                 : SL_SUCCESS;
}

static int cancel(struct request *request) {
    const struct generalized_callbacks *callbacks = &((struct generalized *)request)->callbacks;
    bool complete = !request_pending(request);
    object_retain(&request->object); /* Another thread may finish it meanwhile. */
    bool yielded = lock_yield_to_callback();
    int error = callbacks->cancel(callbacks, complete);
    lock_return_from_callback(yielded);
    object_release(&request->object);
    return checked(error, "cancel");
}

static void report(struct request *request) {
    const struct generalized_callbacks *callbacks = &((struct generalized *)request)->callbacks;
    struct status status = STATUS_EMPTY;
    bool yielded = lock_yield_to_callback();
    int error = callbacks->query(callbacks, &status);
    lock_return_from_callback(yielded);
    status.error = checked(error, "query");
    request->status = status;
}

static void release(struct request *request) {
    grequest_dispose(request);
}

static const struct request_methods methods = {
    .kind = REQUEST_GENERALIZED, .cancel = cancel, .report = report, .release = release};

int grequest_dispose(struct request *request) {
    struct generalized *generalized = (struct generalized *)request;
    if (request->methods != &methods || generalized->disposed || request_pending(request))
        return SL_SUCCESS;
    generalized->disposed = true;
    bool yielded = lock_yield_to_callback();
    int error = generalized->callbacks.free(&generalized->callbacks);
    lock_return_from_callback(yielded);
    return checked(error, "free");
}

int grequest_start(const struct generalized_callbacks *callbacks, struct request **request) {
    struct generalized *generalized = request_new(sizeof *generalized, &methods, NULL);
    if (!generalized) return SL_ERR_NO_MEM;
    generalized->callbacks = *callbacks;
    *request = &generalized->request;
    return SL_SUCCESS;
}

int grequest_complete(struct request *request) {
    if (request->methods != &methods)
        return FAIL(SL_ERR_REQUEST, "the request was not made by MPI_Grequest_start");
    if (!request_pending(request))
        return FAIL(SL_ERR_REQUEST, "the generalised request is already complete");
    object_retain(&request->object); /* The program may have freed it. */
    request_complete(request);
    int error = request->object.references == 1 ? grequest_dispose(request) : SL_SUCCESS;
    object_release(&request->object);
    return error;
}
