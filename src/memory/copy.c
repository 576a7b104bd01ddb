/* Copies on streams of our own, which wait for none of the program's kernels, and their buffers. */
#include "base/error.h"
#include "base/memory.h"
#include "memory/driver.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The process's, as the drivers are. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char failure[200], *stagings[1 + STAGINGS];
static unsigned taken;

bool gpu_check(const struct gpu *gpu, const char *call, int error) {
    if (!error) return true;
    pthread_mutex_lock(&mutex);
    if (!gpus.failed)
        snprintf(failure, sizeof failure, "%s failed on %s device %d with %s (%d)", call,
                 gpu->driver->kind, gpu->ordinal, gpu->driver->error_name(error), error);
    gpus.failed = true;
    pthread_mutex_unlock(&mutex);
    return false;
}

int gpu_report_failure(void) {
    assert(gpus.failed);
    return FAIL(SL_ERR_OTHER, "%s; this process can no longer rely on GPU memory", failure);
}

/* Pinning fails if another context has done it, or no more may be locked. Copies work anyway. */
static void *handle_of(const struct gpu_stream *stream) {
    const struct gpu_driver *driver = stream->gpu->driver;
    void **kept = &stream->gpu->streams[stream->number];
    pthread_mutex_lock(&mutex);
    if (!*kept && stream->number != SHARED_STREAM)
        driver->pin.call(stream->staging, STAGING_BYTES, REGISTER_PORTABLE);
    int error = *kept ? 0 : driver->stream_create.call(kept, STREAM_NON_BLOCKING);
    void *handle = *kept;
    pthread_mutex_unlock(&mutex);
    return gpu_check(stream->gpu, driver->stream_create.text, error) ? handle : NULL;
}

void gpu_start(struct gpu_stream *stream, struct gpu *gpu, const struct gpu_copy *copy) {
    int previous;
    if (stream->gpu && stream->gpu != gpu) gpu_wait(stream);
    if (!gpu->driver->enter(gpu, &previous)) return;
    stream->gpu = gpu;
    void *handle = handle_of(stream);
    if (handle)
        gpu->driver->copy(gpu, copy, handle);
    else
        stream->gpu = NULL;
    gpu->driver->leave(previous);
}

static bool finish(struct gpu_stream *stream, bool waits) {
    const struct gpu *gpu = stream->gpu;
    int previous;
    if (gpu && gpu->driver->enter(gpu, &previous)) {
        const struct gpu_driver *driver = gpu->driver;
        int error = (waits ? driver->stream_wait.call
                           : driver->stream_query.call)(gpu->streams[stream->number]);
        driver->leave(previous);
        if (!waits && error == NOT_READY) return false;
        gpu_check(gpu, waits ? driver->stream_wait.text : driver->stream_query.text, error);
    }
    stream->gpu = NULL;
    return true;
}

bool gpu_test(struct gpu_stream *stream) {
    return finish(stream, false);
}

void gpu_wait(struct gpu_stream *stream) {
    finish(stream, true);
}

void gpu_memcpy(void *to, const void *from, size_t bytes) {
    struct gpu_allocation allocation;
    struct gpu_stream stream = {0};
    if (gpu_locate(to, &allocation) || gpu_locate(from, &allocation))
        gpu_start(&stream, allocation.gpu, &(struct gpu_copy){to, from, bytes, .rows = 1});
    else
        memcpy(to, from, bytes);
    gpu_wait(&stream);
}

bool staging_take(struct gpu_stream *stream, size_t bytes, bool can_wait) {
    assert(!stream->staging && !stream->gpu && bytes <= STAGING_BYTES);
    pthread_mutex_lock(&mutex);
    int number = __builtin_popcount(taken) < (can_wait ? STAGINGS / 2 : STAGINGS)
                     ? __builtin_ctz(~taken) + 1
                     : 0;
    if (number) taken |= 1U << (number - 1);
    pthread_mutex_unlock(&mutex);
    if (!number && can_wait) return false;
    /* Pinning takes whole pages. */
    if (number && !stagings[number] && !(stagings[number] = aligned_alloc(64 << 10, STAGING_BYTES)))
        fatal("out of memory for staging GPU data");
    stream->number = number;
    stream->staging = number ? stagings[number] : must_allocate_bytes(bytes + 1, "staged data");
    return true;
}

void staging_return(struct gpu_stream *stream) {
    assert(!stream->gpu);
    if (stream->number == SHARED_STREAM) {
        free(stream->staging);
    } else {
        pthread_mutex_lock(&mutex);
        taken &= ~(1U << (stream->number - 1));
        pthread_mutex_unlock(&mutex);
    }
    *stream = (struct gpu_stream){0};
}
