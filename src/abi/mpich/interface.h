/* How MPICH's interface lays out handles and statuses. A handle is 32 bits, the same in C and in
 * Fortran: two for the way that it is stored, four for its kind, and 26 for an index. Our indexes
 * have one bit more, which chooses between the two ways that mean "not predefined". */
#pragma once

#include "named_values.h"

/* Libraries read the first line to learn the interface. */
#define LIBRARY_VERSION                                                                          \
    "MPICH Version:\t" MPICH_VERSION "\nMPICH Device:\tSluice " SLUICE_VERSION ", with MPICH's " \
    "ABI"

enum { INTERFACE_ALLOWS_ALIASING = false };

enum { INDEX_BITS = 26, INDEX_MASK = (1 << INDEX_BITS) - 1, EXTRA_INDEX_BIT = 1 << 30 };

/* The bits that all of a kind's handles share, predefined ones apart. */
static inline uint32_t handle_prefix(enum object_kind kind) {
    static const uint8_t codes[OBJECT_KINDS] = {
        [OBJECT_COMM] = 1,       [OBJECT_GROUP] = 2,    [OBJECT_DATATYPE] = 3, [OBJECT_FILE] = 4,
        [OBJECT_ERRHANDLER] = 5, [OBJECT_OP] = 6,       [OBJECT_INFO] = 7,     [OBJECT_WINDOW] = 8,
        [OBJECT_REQUEST] = 11,   [OBJECT_MESSAGE] = 11, [OBJECT_SESSION] = 14,
    };
    return 1U << 31 | (uint32_t)codes[kind] << INDEX_BITS;
}

/* Tells the predefined datatypes apart, in a byte. */
#define DATATYPE_KEY(handle) (((handle)&0x7f) | ((handle) >> 24 & 0x80))

struct datatype_entry {
    uint32_t handle, index;
};

extern INTERNAL const struct datatype_entry datatype_entries[256];

static inline uint32_t index_of_number(enum object_kind kind, int number) {
    uint32_t bits = (uint32_t)number;
    if (kind == OBJECT_COMM && LIKELY(number == MPI_COMM_WORLD))
        return predefined_comm_index(MPI_COMM_WORLD);
    if (kind == OBJECT_DATATYPE && LIKELY(datatype_entries[DATATYPE_KEY(bits)].handle == bits))
        return datatype_entries[DATATYPE_KEY(bits)].index;
    if ((bits & ~(uint32_t)(INDEX_MASK | EXTRA_INDEX_BIT)) == handle_prefix(kind)) {
        uint32_t index = (bits & INDEX_MASK) | (bits & EXTRA_INDEX_BIT ? 1 << INDEX_BITS : 0);
        return index >= OBJECT_FIRST_INDEX ? index : 0;
    }
    if (kind == OBJECT_DATATYPE) return number == MPI_DATATYPE_NULL ? DATATYPE_NULL_INDEX : 0;
    return predefined_index(kind, number);
}

static ALWAYS_INLINE int number_of_index(enum object_kind kind, uint32_t index) {
    if (index < OBJECT_FIRST_INDEX) return predefined_number(index);
    uint32_t extra = index >> INDEX_BITS ? EXTRA_INDEX_BIT : 0;
    return (int)(handle_prefix(kind) | extra | (index & INDEX_MASK));
}

static inline uint32_t index_of_handle(enum object_kind kind, any_handle handle) {
    return index_of_number(kind, (int)handle);
}

/* A file's handle is a pointer, so it must not be sign-extended. */
static ALWAYS_INLINE any_handle handle_of_index(enum object_kind kind, uint32_t index) {
    return (uint32_t)number_of_index(kind, index);
}

static inline size_t status_bytes(const MPI_Status *status) {
    return (size_t)(status->bytes_high_and_cancelled >> 1) << 32 | status->bytes_low;
}

static inline bool status_cancelled(const MPI_Status *status) {
    return status->bytes_high_and_cancelled & 1;
}

static inline void status_set_hidden(MPI_Status *status, size_t bytes, bool cancelled) {
    status->bytes_low = (uint32_t)bytes;
    status->bytes_high_and_cancelled = (uint32_t)(bytes >> 32) << 1 | cancelled;
}
