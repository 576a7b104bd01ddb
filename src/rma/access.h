/* One operation on a target, and carrying it out on memory that is at hand. */
#pragma once

#include "rma/protocol.h"
#include "rma/window.h"

/* Any of the buffers may be empty. */
struct access {
    enum action action;   /* Put, get, accumulate or swap. */
    struct buffer target; /* Its base counts from the window's. */
    struct buffer data;   /* What goes there; no longer than the target. */
    struct buffer result; /* What comes back; likewise. */
    struct reducer reducer;
    char compare[16];
};

/* The most that is updated under one hold of `control->updating`. */
enum { UPDATE_STEP = 16 << 10, LARGEST_ELEMENT = 32 };

/* Part of an accumulate or a swap, on packed data. The caller holds `control->updating`. */
struct update {
    const struct reducer *reducer; /* NULL for a swap. */
    const void *operand, *compare;
    size_t operand_bytes;
    void *old;
    size_t old_bytes;
};

/* direct.c */
COLD void update_on_device(const struct update *update, const struct buffer *target, size_t offset);

static inline void update_on_host(const struct update *update, const struct buffer *target,
                                  size_t offset) {
    if (update->old_bytes) buffer_read(target, offset, update->old, update->old_bytes);
    if (!update->operand_bytes) return;
    if (!update->reducer) {
        if (!memcmp(target->base, update->compare, update->operand_bytes))
            memcpy(target->base, update->operand, update->operand_bytes);
    } else if (target->type) {
        reducer_accumulate(update->reducer, update->operand, target->base, offset,
                           update->operand_bytes);
    } else {
        char *place = target->base + offset;
        update->reducer->kernel(update->operand, place, place, update->operand_bytes);
    }
}

static inline void update_apply(const struct update *update, const struct buffer *target,
                                size_t offset) {
    (buffer_on_device(target) ? update_on_device : update_on_host)(update, target, offset);
}

/* access.c: as the calls in rma.h, with no short cut. */
__typeof__(win_put) access_put;
__typeof__(win_get) access_get;
__typeof__(win_get_accumulate) access_accumulate;
__typeof__(win_compare_and_swap) access_swap;

/* direct.c: by loads and stores, where `member->direct`. */
void direct_access(struct member *member, const struct access *access);

/* direct.c: updates a copy of a short, contiguous target. False if that has changed nothing. */
bool update_copy(const struct access *access, const char *old, char *updated);

/* direct.c: by the kernel's copy, if that is possible and the better way. False otherwise. */
bool kernel_access(struct member *member, const struct access *access);
