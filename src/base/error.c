#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXT_MAX = 1024 };

static _Thread_local char detail[TEXT_MAX];
static int own_rank = -1;
static void (*end_own_job)(int status);

void error_record(const char *format, ...) {
    char text[TEXT_MAX]; /* An argument may be the previous detail. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(detail, sizeof detail, "%s", text);
}

const char *error_detail(void) {
    return detail;
}

/* One write, so that lines from different ranks stay whole. */
PRINTF_LIKE(1, 0) static void print_line(const char *format, va_list arguments) {
    char text[4 * TEXT_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    if (own_rank < 0)
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    else
        fprintf(stderr, "sluice: rank %d: %s\n", own_rank, text);
}

void warn_user(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    fflush(NULL);
    if (end_own_job) end_own_job(EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

void error_join_job(int rank, void (*end_job)(int status)) {
    /* The loader may allocate this thread's variables at their first use, too late for saying that
     * memory has run out. */
    *(volatile char *)detail = '\0';
    own_rank = rank;
    end_own_job = end_job;
}
