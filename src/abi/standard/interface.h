/* How the standard ABI lays out handles, which are made from objects' indexes, and statuses. */
#pragma once

#include "named_values.h"

#include <string.h>

#define LIBRARY_VERSION "Sluice " SLUICE_VERSION ", with the standard ABI"
enum { INTERFACE_ALLOWS_ALIASING = false };

/* The request that stands for finished operations has a predefined object's index, but the program
 * may not be given a handle from that range. */
static inline uint32_t handle_offset(enum object_kind kind) {
    return kind == OBJECT_REQUEST ? OBJECT_FIRST_INDEX : 0;
}

static inline uint32_t index_of_handle(enum object_kind kind, any_handle handle) {
    return (uint32_t)handle - handle_offset(kind);
}

static inline any_handle handle_of_index(enum object_kind kind, uint32_t index) {
    return index + handle_offset(kind);
}

static inline uint32_t index_of_number(enum object_kind kind, int number) {
    return index_of_handle(kind, (uint32_t)number);
}

static inline int number_of_index(enum object_kind kind, uint32_t index) {
    return (int)handle_of_index(kind, index);
}

static inline size_t status_bytes(const MPI_Status *status) {
    size_t bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

static inline bool status_cancelled(const MPI_Status *status) {
    return status->MPI_internal[2];
}

static inline void status_set_hidden(MPI_Status *status, size_t bytes, bool cancelled) {
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
    status->MPI_internal[2] = cancelled;
}
