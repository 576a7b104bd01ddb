/* Runs a collective in its blocking, nonblocking or persistent form. */
#pragma once

#include "mpi/check.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT };
enum { FORMS = MPI_VERSION >= 4 ? 3 : 2 };

static enum form form;
static MPI_Request form_request;

/* Waits by testing, since the analyser cannot see what started the request. */
static inline int finish_form(int error) {
    if (error) return error;
    if (form == PERSISTENT) MPI_Start(&form_request);
    for (int done = 0; !done;) error = MPI_Test(&form_request, &done, MPI_STATUS_IGNORE);
    if (form == PERSISTENT) MPI_Request_free(&form_request);
    return error;
}

#if MPI_VERSION >= 4
#define INIT_FORM(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &form_request)
#else
#define INIT_FORM(name, ...) MPI_ERR_OTHER
#endif

/* CALL(Bcast, Ibcast, ...) runs the collective to its end, in the current form. */
#define CALL(name, nonblocking, ...)                                                    \
    (form == BLOCKING      ? MPI_##name(__VA_ARGS__)                                    \
     : form == NONBLOCKING ? finish_form(MPI_##nonblocking(__VA_ARGS__, &form_request)) \
                           : finish_form(INIT_FORM(name, __VA_ARGS__)))

#define CALL_LARGE(name, nonblocking, ...)                                \
    (form == BLOCKING ? MPI_##name##_c(__VA_ARGS__)                       \
     : form == NONBLOCKING                                                \
         ? finish_form(MPI_##nonblocking##_c(__VA_ARGS__, &form_request)) \
         : finish_form(MPI_##name##_init_c(__VA_ARGS__, MPI_INFO_NULL, &form_request)))
