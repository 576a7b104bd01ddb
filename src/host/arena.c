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

/* qemu-user reports success and does nothing, so it has to be seen to work once. */
static bool give_back(char *block, size_t bytes) {
    static atomic_bool works;
    bool checks = !works;
    if (checks) *block = 1;
    if (madvise(block, bytes, MADV_REMOVE) || (checks && *block)) return false;
    works = true;
    return true;
}

/* Free memory is kept zeroed. */
void segment_free(segment_offset offset, size_t bytes) {
    if (bytes < GIVEN_BACK || !give_back(segment_at(offset), bytes))
        memset(segment_at(offset), 0, bytes);
    pthread_mutex_lock(&mutex);
    buddy_return(&arena, offset - arena_start, bytes);
    pthread_mutex_unlock(&mutex);
}
