/* The mock's memory and streams. */
#include "lab/mock-gpu/mock.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { QUERIES_FOR_A_COPY = 3 };

struct copy {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, rows;
    struct copy *next;
};

struct stream {
    int device, queries;
    bool destroyed;
    struct copy *first, **last;
    struct stream *next;
};

bool initialized;
EXPORT struct mock_counts mock_gpu_counts;
/* Set by tests. The first makes the device fail. With the second, any host address with DEVICE_BIT
 * is device memory, as if mapped by the virtual-memory calls. */
EXPORT bool mock_gpu_is_broken, mock_gpu_adopts;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct allocation *allocations;
static struct stream *streams;
static uint64_t ids;
static int busy_streams;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static int unlock(int result) {
    pthread_mutex_unlock(&mutex);
    return result;
}

void mock_abort(const char *what) {
    fprintf(stderr, "mock GPU: %s is false\n", what);
    abort();
}

static char *beneath(const void *address) {
    return (char *)((uintptr_t)address & ~DEVICE_BIT);
}

static struct allocation **link_to(const void *address) {
    struct allocation **link = &allocations;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->base >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

bool mock_find(const void *address, struct allocation *found) {
    lock();
    const struct allocation *known = *link_to(address);
    *found = known ? *known
                   : (struct allocation){POOLED, (char *)DEVICE_BIT, DEVICE_BIT, .id = UINT32_MAX};
    return unlock(known || (mock_gpu_adopts && (uintptr_t)address / DEVICE_BIT == 1));
}

static void *add(struct allocation allocation) {
    struct allocation *added = malloc(sizeof *added);
    REQUIRE(added);
    lock();
    *added = allocation;
    added->id = ++ids;
    added->next = allocations;
    allocations = added;
    unlock(OK);
    return allocation.base;
}

static struct allocation map(enum kind kind, int descriptor, size_t bytes, int device) {
    struct stat file;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    REQUIRE(memory != MAP_FAILED && !fstat(descriptor, &file));
    return (struct allocation){kind,
                               (char *)((uintptr_t)memory | DEVICE_BIT),
                               bytes,
                               .inode = file.st_ino,
                               .device = device,
                               .descriptor = descriptor};
}

/* Managed memory faults too, as it does on devices without concurrent access. */
int mock_allocate(void **address, size_t bytes, enum kind kind, int device) {
    if (!bytes) return INVALID_VALUE;
    int descriptor = memfd_create("mock-gpu", MFD_CLOEXEC);
    REQUIRE(descriptor >= 0 && !ftruncate(descriptor, (off_t)bytes));
    *address = add(map(kind, descriptor, bytes, device));
    return OK;
}

static int remove_at(void *address, bool imported) {
    lock();
    struct allocation **link = link_to(address), *gone = *link;
    if (!gone || gone->base != address || (gone->kind == IMPORTED) != imported)
        return unlock(INVALID_VALUE);
    for (const struct stream *stream = streams; stream; stream = stream->next)
        for (const struct copy *copy = stream->first; copy; copy = copy->next)
            REQUIRE(link_to(copy->to) != link && link_to(copy->from) != link);
    *link = gone->next;
    if (gone->kind != PINNED) {
        munmap(beneath(address), gone->bytes);
        close(gone->descriptor);
    }
    mock_gpu_counts.ipc_closes += imported;
    free(gone);
    return unlock(OK);
}

int mock_free(void *address) {
    return remove_at(address, false);
}

int mock_close(void *address) {
    return remove_at(address, true);
}

int mock_pin(void *address, size_t bytes) {
    if (!bytes || beneath(address) != address) return INVALID_VALUE;
    lock();
    if (*link_to(address)) return unlock(ALREADY_REGISTERED);
    add((struct allocation){.kind = PINNED, .base = address, .bytes = bytes});
    mock_gpu_counts.pinned_bytes += (long)bytes;
    return unlock(OK);
}

int mock_stream_create(struct stream **stream, unsigned flags, int device) {
    REQUIRE(flags == 1); /* Any other would wait for the program's kernels. */
    REQUIRE(*stream = malloc(sizeof **stream));
    lock();
    **stream = (struct stream){.device = device, .last = &(*stream)->first, .next = streams};
    streams = *stream;
    return unlock(OK);
}

void mock_reset(int device) {
    lock();
    for (struct stream *stream = streams; stream; stream = stream->next)
        stream->destroyed |= stream->device == device;
    for (struct allocation *each = allocations, *next; each; each = next) {
        next = each->next;
        if (each->device == device) remove_at(each->base, each->kind == IMPORTED);
    }
    unlock(OK);
}

static bool is_valid(const char *start, size_t pitch, size_t width, size_t rows, bool *pageable) {
    struct allocation found;
    if (rows > 1 && (pitch < width || pitch > INT32_MAX)) return false;
    if (mock_find(start, &found))
        return (rows - 1) * pitch + width <= found.bytes - (size_t)(start - found.base);
    *pageable = true;
    return beneath(start) == start;
}

static void carry_out(const struct copy *copy) {
    for (size_t row = 0; row < copy->rows; row++)
        memcpy(beneath(copy->to) + row * copy->to_pitch,
               beneath(copy->from) + row * copy->from_pitch, copy->width);
}

int mock_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
              size_t rows, struct stream *stream, int device) {
    bool pageable = false;
    struct copy copy = {to, from, to_pitch, from_pitch, width, rows, NULL};
    if (!width || !rows) return OK;
    if (!is_valid(to, to_pitch, width, rows, &pageable) ||
        !is_valid(from, from_pitch, width, rows, &pageable))
        return INVALID_VALUE;
    if (!stream) {
        carry_out(&copy);
        return OK;
    }
    lock();
    REQUIRE(!stream->destroyed);
    if (stream->device != device) return unlock(INVALID_HANDLE);
    busy_streams += !stream->first;
    REQUIRE(*stream->last = malloc(sizeof copy));
    **stream->last = copy;
    stream->last = &(*stream->last)->next;
    mock_gpu_counts.copies++;
    mock_gpu_counts.pageable_copies += pageable;
    mock_gpu_counts.overlapped += busy_streams > 1;
    return unlock(OK);
}

int mock_finish(struct stream *stream, bool waits, int device) {
    lock();
    REQUIRE(stream && !stream->destroyed);
    if (stream->device != device) return unlock(INVALID_HANDLE);
    mock_gpu_counts.waits += waits;
    if (!waits && stream->first && ++stream->queries % QUERIES_FOR_A_COPY) return unlock(NOT_READY);
    busy_streams -= stream->first != NULL;
    while (stream->first) {
        struct copy *copy = stream->first;
        stream->first = copy->next;
        if (!mock_gpu_is_broken) carry_out(copy);
        free(copy);
    }
    stream->last = &stream->first;
    return unlock(mock_gpu_is_broken ? ECC_UNCORRECTABLE : OK);
}

int mock_export(struct handle *handle, void *address) {
    struct allocation found;
    if (!mock_find(address, &found) || found.kind != PLAIN || found.base != address)
        return INVALID_VALUE;
    *handle = (struct handle){(uint64_t)getpid(), (uint64_t)found.descriptor, found.inode,
                              (uintptr_t)address, .bytes = found.bytes};
    return OK;
}

/* A mapping keeps the pages that it was opened on, so a stale one gives old data. */
int mock_open(void **address, struct handle handle, int device) {
    if (handle.process == (uint64_t)getpid() || getenv("MOCK_GPU_NO_IPC")) return INVALID_CONTEXT;
    lock();
    for (const struct allocation *each = allocations; each; each = each->next)
        if (each->owner == handle.process && each->address_there == handle.address &&
            (each->inode != handle.inode || each->device == device))
            return unlock(ALREADY_MAPPED);
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle.process, (int)handle.descriptor);
    if (stat(path, &file) || file.st_ino != handle.inode) return unlock(INVALID_HANDLE);
    struct allocation imported =
        map(IMPORTED, open(path, O_RDWR | O_CLOEXEC), handle.bytes, device);
    imported.owner = handle.process;
    imported.address_there = handle.address;
    *address = add(imported);
    mock_gpu_counts.ipc_opens++;
    return unlock(OK);
}
