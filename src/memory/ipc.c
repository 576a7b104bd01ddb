/* Opening a handle takes up to milliseconds, so mappings are kept, by their allocations' ids. */
#include "memory/ipc.h"

#include "memory/driver.h"

#include <pthread.h>

enum { MAPPINGS = 64 }; /* Each keeps its memory from being freed. */

struct ipc_mapping {
    struct gpu *gpu; /* NULL while the slot is free. */
    process_id owner;
    uint64_t id, base, bytes, last_use;
    void *address; /* NULL if the driver refused. It is not asked again. */
    atomic_int users;
};

/* The process's, as the drivers are. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ipc_mapping mappings[MAPPINGS];
static uint64_t uses;

bool ipc_export(const void *address, struct ipc_key *key) {
    struct gpu_allocation own;
    int previous;
    if (!gpu_locate(address, &own) || own.is_managed || !own.id ||
        !own.gpu->driver->enter(own.gpu, &previous))
        return false;
    *key = (struct ipc_key){.id = own.id,
                            .base = (uintptr_t)own.base,
                            .bytes = own.bytes,
                            .offset = (uintptr_t)address - (uintptr_t)own.base,
                            .vendor = own.vendor};
    int error = own.gpu->driver->ipc_export.call(&key->handle, own.base);
    own.gpu->driver->leave(previous);
    return !error;
}

/* One of a context that the program has since destroyed has gone with it. */
static void unmap(struct ipc_mapping *mapping) {
    struct gpu_allocation now;
    int previous;
    if (mapping->address && gpu_locate(mapping->address, &now) &&
        now.gpu->context_id == mapping->gpu->context_id &&
        mapping->gpu->driver->enter(mapping->gpu, &previous)) {
        mapping->gpu->driver->ipc_close.call(mapping->address);
        mapping->gpu->driver->leave(previous);
    }
    *mapping = (struct ipc_mapping){0};
}

static struct ipc_mapping *map(struct gpu *gpu, process_id owner, const struct ipc_key *key) {
    struct ipc_mapping *oldest = NULL;
    for (struct ipc_mapping *each = mappings; each < mappings + MAPPINGS; each++) {
        bool overlaps = each->gpu && each->owner == owner && each->base < key->base + key->bytes &&
                        key->base < each->base + each->bytes;
        if (overlaps && each->id == key->id && each->gpu == gpu) return each;
        if (each->users) continue;
        if (overlaps && each->id != key->id) unmap(each); /* Its owner has freed it. */
        if (!oldest || each->last_use < oldest->last_use) oldest = each;
    }
    if (!oldest) return NULL;
    unmap(oldest);
    int previous;
    void *address;
    if (!gpu->driver->enter(gpu, &previous)) return NULL;
    int error = gpu->driver->ipc_open.call(&address, key->handle, IPC_LAZY_PEER_ACCESS);
    /* Older HIP gave that flag the value 0. */
    if (error && key->vendor == GPU_ROCM)
        error = gpu->driver->ipc_open.call(&address, key->handle, 0);
    gpu->driver->leave(previous);
    *oldest = (struct ipc_mapping){gpu,       owner,      key->id,
                                   key->base, key->bytes, .address = error ? NULL : address};
    return oldest;
}

struct ipc_mapping *ipc_start_copy(struct gpu_stream *stream, void *to, process_id owner,
                                   const struct ipc_key *key, size_t bytes) {
    struct gpu_allocation own;
    if (!gpu_locate(to, &own) || key->vendor != own.vendor || bytes > key->bytes ||
        key->offset > key->bytes - bytes)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct ipc_mapping *mapping = map(own.gpu, owner, key);
    if (mapping) mapping->last_use = ++uses;
    if (mapping && !mapping->address) mapping = NULL;
    if (mapping) mapping->users++;
    pthread_mutex_unlock(&mutex);
    if (mapping)
        gpu_start(stream, own.gpu,
                  &(struct gpu_copy){to, (char *)mapping->address + key->offset, bytes, .rows = 1});
    return mapping;
}

void ipc_release(struct ipc_mapping *mapping) {
    mapping->users--;
}
