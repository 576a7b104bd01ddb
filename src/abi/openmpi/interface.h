/* How Open MPI's interface lays out handles and statuses. A predefined handle is the address of an
 * exported symbol, perhaps the program's own copy, that holds its object's index. Any other is its
 * object's index made odd, which no such address is. */
#pragma once

#include "engine/request.h"
#include "named_values.h"

/* Libraries read the start to learn the interface. The numbers are those of api/header/openmpi.h.
 */
#define LIBRARY_VERSION "Open MPI v4.1.8, package: Sluice " SLUICE_VERSION ", with Open MPI's ABI"

/* Open MPI mostly lets a collective send from its receive buffer, so programs do. */
enum { INTERFACE_ALLOWS_ALIASING = true };

static inline uint32_t index_of_handle(enum object_kind kind, any_handle handle) {
    (void)kind;
    if (handle & 1) return (uint32_t)(handle >> 1);
    return LIKELY(handle) ? *(const uint32_t *)handle : 0;
}

static ALWAYS_INLINE any_handle handle_of_index(enum object_kind kind, uint32_t index) {
    if (index >= OBJECT_FIRST_INDEX) return (any_handle)index << 1 | 1;
    /* Most short sends give this one. */
    if (kind == OBJECT_REQUEST && index == REQUEST_FINISHED_INDEX)
        return (any_handle)ompi_request_empty;
    return (any_handle)predefined_symbol(index);
}

static inline uint32_t index_of_number(enum object_kind kind, int number) {
    return number >= OBJECT_FIRST_INDEX ? (uint32_t)number : predefined_index(kind, number);
}

static ALWAYS_INLINE int number_of_index(enum object_kind kind, uint32_t index) {
    (void)kind;
    return index >= OBJECT_FIRST_INDEX ? (int)index : predefined_number(index);
}

static inline size_t status_bytes(const MPI_Status *status) {
    return status->bytes;
}

static inline bool status_cancelled(const MPI_Status *status) {
    return status->cancelled;
}

static inline void status_set_hidden(MPI_Status *status, size_t bytes, bool cancelled) {
    status->bytes = bytes;
    status->cancelled = cancelled;
}
