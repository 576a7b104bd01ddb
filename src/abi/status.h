/* The program's statuses. */
#pragma once

#include "abi/handles.h"

/* A status that the core may leave as it is, as a probe does when it finds nothing. */
#define STATUS_UNWRITTEN ((struct status){.source = VALUE_INVALID})

/* As the standard asks, MPI_ERROR is left alone. */
static inline void status_store(MPI_Status *to, const struct status *from) {
    to->MPI_SOURCE = LIKELY(from->source >= 0) ? from->source : rank_out(from->source);
    to->MPI_TAG = LIKELY(from->tag >= 0) ? from->tag : tag_out(from->tag);
    status_set_hidden(to, from->bytes, from->cancelled);
}

static inline void status_load(struct status *to, const MPI_Status *from) {
    to->source = rank_in(from->MPI_SOURCE);
    to->tag = tag_in(from->MPI_TAG);
    to->bytes = status_bytes(from);
    to->cancelled = status_cancelled(from);
}

static inline void status_out(MPI_Status *to, const struct status *from) {
    if (to != MPI_STATUS_IGNORE && from->source != VALUE_INVALID) status_store(to, from);
}

int abi_status_set_cancelled(MPI_Status *status, int cancelled);
int abi_status_set_elements(MPI_Status *status, const struct datatype *type, int64_t count);

/* A status has the same bytes in C and in both of Fortran's forms. */
int abi_status_copy(const void *from, void *to);
