/* Generalised requests, whose work the program does itself. */
#pragma once

#include "engine/request.h"

/* The program's functions, and the front end's trampolines that call them. The trampolines return
 * SL_* classes. */
struct generalized_callbacks {
    void (*query_function)(void), (*free_function)(void), (*cancel_function)(void);
    void *extra_state;
    int (*query)(const struct generalized_callbacks *callbacks, struct status *status);
    int (*free)(const struct generalized_callbacks *callbacks);
    int (*cancel)(const struct generalized_callbacks *callbacks, bool complete);
};

int grequest_start(const struct generalized_callbacks *callbacks, struct request **request);
int grequest_complete(struct request *request);

/* For a call that is about to retire or free a complete request, and has read its status: if it is
 * a generalised one, runs its free function now and returns that function's error. */
int grequest_dispose(struct request *request);
