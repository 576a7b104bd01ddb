/* Hands out this rank's arena. */
#include "base/buddy.h"
#include "host/layout.h"

#include <pthread.h>
#include <sys/mman.h>

/* From this size on, the pages of a freed block go back to the kernel. */
enum { GIVEN_BACK = 64 << 10 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* Endpoints share the arena. */
static segment_offset arena_start;
static struct buddy arena = {.bytes = SEGMENT_ARENA_BYTES, .smallest = 2 * (size_t)CACHE_LINE};

void arena_open(segment_offset start) {
    arena_start = start;
}

void arena_close(void) {
    buddy_clear(&arena);
}

segment_offset segment_allocate(size_t bytes) {
    size_t offset;
    pthread_mutex_lock(&mutex);
    bool taken = buddy_take(&arena, bytes, &offset);
    pthread_mutex_unlock(&mutex);
    return taken ? arena_start + offset : 0;
}

/* Free memory is kept zeroed. */
void segment_free(segment_offset offset, size_t bytes) {
    if (bytes < GIVEN_BACK || madvise(segment_at(offset), bytes, MADV_REMOVE))
        memset(segment_at(offset), 0, bytes);
    pthread_mutex_lock(&mutex);
    buddy_return(&arena, offset - arena_start, bytes);
    pthread_mutex_unlock(&mutex);
}
