/* What the MPI test programs share. A failed check ends the job, naming the rank and the line. */
#pragma once

#include "random.h"

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

#define CHECK(condition) check_true(condition, #condition, __FILE__, __LINE__)
/* For integers of any type. */
#define CHECK_EQUAL(actual, expected) \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
/* That a call returns an error of this class. The error handler must be MPI_ERRORS_RETURN. */
#define CHECK_CLASS(call, class) check_equal(error_class(call), class, #call, __FILE__, __LINE__)
/* Runs a `void function(void)` on all ranks, with a barrier after it. */
#define RUN(function) run_case(function, #function)

/* In MPI_COMM_WORLD, once the test has started. */
static int rank, size;
static const char *current_case = "main";

static inline _Noreturn void test_abort(void) {
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished) MPI_Abort(MPI_COMM_WORLD, 1);
    _Exit(1);
}

static inline void check_true(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s: rank %d: %s is false\n", file, line, current_case, rank, text);
    test_abort();
}

static inline void check_equal(long long actual, long long expected, const char *text,
                               const char *file, int line) {
    if (actual == expected) return;
    fprintf(stderr, "%s:%d: %s: rank %d: %s is %lld, not %lld\n", file, line, current_case, rank,
            text, actual, expected);
    test_abort();
}

static inline int error_class(int code) {
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline void run_case(void (*function)(void), const char *name) {
    current_case = name;
    function();
    MPI_Barrier(MPI_COMM_WORLD);
}

static inline void test_start_threads(int level) {
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(provided >= level);
}

static inline void *call_from_another_thread(void *unused) {
    MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    return unused;
}

static inline void test_start(void) {
    bool threaded = getenv("TEST_THREADED");
    pthread_t other;
    test_start_threads(threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (!threaded) return;
    CHECK(!pthread_create(&other, NULL, call_from_another_thread, NULL));
    pthread_join(other, NULL);
}

/* `return test_finish();` ends main. */
static inline int test_finish(void) {
    return MPI_Finalize() != MPI_SUCCESS;
}

/* Zeroed memory, never NULL. */
static inline void *test_allocate(size_t count, size_t bytes_each) {
    void *memory = calloc(count ? count : 1, bytes_each);
    CHECK(memory != NULL);
    return memory;
}
