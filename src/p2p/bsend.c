#include "p2p/bsend.h"

#include "base/deferred.h"
#include "base/error.h"
#include "base/memory.h"
#include "engine/engine.h"
#include "p2p/p2p.h"

#include <stdlib.h>

/* The standard's pending message entry. It precedes a message's data in the buffer. */
struct entry {
    struct list entries; /* In address order, in a buffer of the program's; else empty. */
    struct list by_age;
    struct bsend_buffer *buffer;
    uint64_t number;
    size_t bytes; /* With this header. */
};

_Static_assert(sizeof(struct entry) + 2 * _Alignof(struct entry) <= BSEND_OVERHEAD,
               "the header and its padding must fit");

struct bsend_buffer {
    char *base;
    size_t size;
    bool automatic;
    bool on_heap; /* Its messages are: it is automatic, or in a GPU's memory. */
    struct list entries, by_age;
    struct list *newest; /* Space is sought from here on, as the standard's circular queue would. */
    size_t messages, used;
    uint64_t numbered;
    struct list flushes;
};

/* Completes when the messages that were in the buffer at its start have left. */
struct flush {
    struct request request;
    struct list flushes;
    uint64_t through;
};

struct bsend_buffer *bsend_process_buffer;

int bsend_attach(struct bsend_buffer **slot, void *base, int64_t size, bool automatic) {
    if (*slot) return FAIL(SL_ERR_BUFFER, "a buffer is already attached; detach it first");
    struct bsend_buffer *buffer = allocate(1, sizeof *buffer, "attached buffers");
    if (!buffer) return SL_ERR_NO_MEM;
    *buffer = (struct bsend_buffer){.base = automatic ? NULL : base,
                                    .size = automatic ? 0 : (size_t)size,
                                    .automatic = automatic,
                                    .on_heap = automatic || gpu_owns(base),
                                    .newest = &buffer->entries};
    list_init(&buffer->entries);
    list_init(&buffer->by_age);
    list_init(&buffer->flushes);
    *slot = buffer;
    return SL_SUCCESS;
}

/* The start of the gap that follows `node`, if it has room. */
static struct entry *gap_after(const struct bsend_buffer *buffer, struct list *node, size_t bytes) {
    uintptr_t base = (uintptr_t)buffer->base;
    uintptr_t start =
        node == &buffer->entries ? base : (uintptr_t)node + ((struct entry *)node)->bytes;
    uintptr_t end = node->next == &buffer->entries ? base + buffer->size : (uintptr_t)node->next;
    start = round_up(start, _Alignof(struct entry));
    return start <= end && bytes <= end - start ? (struct entry *)start : NULL;
}

static struct entry *take_gap(struct bsend_buffer *buffer, size_t bytes) {
    enum { MOST_TRIES = 64 }; /* The next search goes on from where this one gives up. */
    struct entry *entry = gap_after(buffer, buffer->newest, bytes);
    for (size_t tries = min_size(buffer->messages, MOST_TRIES); !entry && tries; tries--) {
        buffer->newest = buffer->newest->next;
        entry = gap_after(buffer, buffer->newest, bytes);
    }
    if (!entry) return NULL;
    list_append(buffer->newest->next, &entry->entries);
    buffer->newest = &entry->entries;
    return entry;
}

/* If the free space is enough but in pieces, the standard's queue might have had it in one. The
 * heap stands in for it then. */
static struct entry *reserve(struct bsend_buffer *buffer, size_t bytes) {
    if (!buffer->automatic && bytes > buffer->size - buffer->used) return NULL;
    struct entry *entry = buffer->on_heap ? NULL : take_gap(buffer, bytes);
    if (!entry) {
        entry = allocate_bytes(bytes, "buffered messages");
        if (!entry) return NULL;
        list_init(&entry->entries);
    }
    list_append(&buffer->by_age, &entry->by_age);
    entry->buffer = buffer;
    entry->number = ++buffer->numbered;
    entry->bytes = bytes;
    buffer->messages++;
    buffer->used += bytes;
    return entry;
}

static void vacate(struct entry *entry) {
    struct bsend_buffer *buffer = entry->buffer;
    list_remove(&entry->by_age);
    buffer->messages--;
    buffer->used -= entry->bytes;
    if (buffer->newest == &entry->entries) buffer->newest = entry->entries.previous;
    if (list_empty(&entry->entries))
        free(entry);
    else
        list_remove(&entry->entries);
    LIST_FOR_EACH_ITEM (struct flush, flush, &buffer->flushes, flushes) {
        if (buffer->messages &&
            CONTAINER_OF(buffer->by_age.next, struct entry, by_age)->number <= flush->through)
            break;
        list_remove(&flush->flushes);
        request_complete(&flush->request);
    }
}

static void vacate_sent(void *request) {
    requests_left_behind--;
    vacate(((struct request *)request)->listener);
    object_release(request);
}

/* A buffer may serve several endpoints. */
static void entry_sent(struct request *request) {
    defer(vacate_sent, request);
}

bool bsend_owns(const struct request *request) {
    return request->completed == entry_sent;
}

static struct bsend_buffer *buffer_for(const struct context *context) {
    if (context->bsend) return context->bsend;
    return context->session_bsend && *context->session_bsend ? *context->session_bsend
                                                             : bsend_process_buffer;
}

int bsend_start(const struct buffer *data, int dest, int tag, struct context *context) {
    lock_widen();
    struct bsend_buffer *buffer = buffer_for(context);
    if (!buffer)
        return FAIL(SL_ERR_BUFFER,
                    "no buffer is attached; give MPI_Buffer_attach at least %zu bytes plus "
                    "MPI_BSEND_OVERHEAD",
                    data->bytes);
    struct entry *entry;
    do {
        entry = reserve(buffer, sizeof *entry + data->bytes);
    } while (!entry && engine_poll(NULL));
    if (!entry && buffer->automatic) return SL_ERR_NO_MEM;
    if (!entry)
        return FAIL(
            SL_ERR_BUFFER,
            "a message of %zu bytes does not fit in the attached buffer of %zu, which holds %zu "
            "others; attach a larger one, or MPI_BUFFER_AUTOMATIC",
            data->bytes, buffer->size, buffer->messages);
    buffer_read(data, 0, entry + 1, data->bytes);
    struct buffer copy = buffer_of_bytes(entry + 1, data->bytes);
    struct request *request = &request_finished;
    int error = buffer_outcome(data);
    if (!error) error = p2p_isend(&copy, dest, tag, context, SEND_STANDARD, &request);
    if (request_listen(request, entry_sent, entry)) {
        requests_left_behind++;
    } else {
        vacate(entry);
        request_retire(request);
    }
    return error;
}

int bsend_iflush(struct bsend_buffer **slot, struct request **request) {
    struct bsend_buffer *buffer = *slot;
    *request = &request_finished;
    if (!buffer || !buffer->messages) return SL_SUCCESS;
    struct flush *flush = request_new(sizeof *flush, NULL, NULL);
    if (!flush) return SL_ERR_NO_MEM;
    flush->through = buffer->numbered;
    list_append(&buffer->flushes, &flush->flushes);
    *request = &flush->request;
    return SL_SUCCESS;
}

int bsend_flush(struct bsend_buffer **slot) {
    struct request *request;
    int error = bsend_iflush(slot, &request);
    return error ? error : request_finish(request, NULL);
}

int bsend_detach(struct bsend_buffer **slot, void **base, int64_t *size, bool *automatic) {
    struct bsend_buffer *buffer = *slot;
    *slot = NULL; /* No other thread may add to it during the wait. */
    int error = bsend_flush(&buffer);
    if (error) {
        *slot = buffer;
        return error;
    }
    *base = buffer ? buffer->base : NULL;
    *size = buffer ? (int64_t)buffer->size : 0;
    *automatic = buffer && buffer->automatic;
    free(buffer);
    return SL_SUCCESS;
}
