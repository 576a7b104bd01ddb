/* One process's device memory, mapped by another on its host. */
#pragma once

#include "boot/process.h"
#include "memory/gpu.h"
#include "memory/vendors.h"

/* Names an address to another process. */
struct ipc_key {
    struct ipc_handle handle;
    uint64_t id, base, bytes, offset, vendor;
};

/* False for memory that the driver will not share, such as managed or stream-ordered memory. */
bool ipc_export(const void *address, struct ipc_key *key);

/* Starts to copy from a peer's memory to a device's. NULL, with nothing done, if the driver cannot
 * map it. Release the mapping when the copy has ended; it is kept for the next one. */
struct ipc_mapping *ipc_start_copy(struct gpu_stream *stream, void *to, process_id owner,
                                   const struct ipc_key *key, size_t bytes);
void ipc_release(struct ipc_mapping *mapping);
