/* How the standard ABI lays out handles and statuses. A handle is its object's index. */
#pragma once

#include "named_values.h"

#include <string.h>

#define INTERFACE_NAME "the standard ABI"
enum { INTERFACE_ALLOWS_ALIASING = false };

static inline uint32_t index_of_handle(enum object_kind kind, any_handle handle) {
    (void)kind;
    return (uint32_t)handle;
}

static inline any_handle handle_of_index(enum object_kind kind, uint32_t index) {
    (void)kind;
    return index;
}

static inline uint32_t index_of_number(enum object_kind kind, int number) {
    (void)kind;
    return (uint32_t)number;
}

static inline int number_of_index(enum object_kind kind, uint32_t index) {
    (void)kind;
    return (int)index;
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
