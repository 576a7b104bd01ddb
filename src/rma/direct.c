/* Operations that need nothing of the target: loads and stores, and the kernel's copy. */
#include "base/clock.h"
#include "base/memory.h"
#include "engine/wait.h"
#include "host/host.h"
#include "rma/access.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    /* In an active epoch the target will come to take packets, so only long copies gain. */
    SMALLEST_ACTIVE_KERNEL_COPY = 64 << 10,
    /* With a processor of its own it copies beside the origin (shm/fence-put-large). */
    SMALLEST_ROOMY_KERNEL_PUT = 8 << 20,
    LARGEST_KERNEL_UPDATE = 8 << 10,
};

/* An adapter's update takes a few round trips. False if the window fails meanwhile. */
static bool begin_update(struct member *member) {
    static const size_t longest_sleep = 50 * MICROSECOND;
    struct control *control = member->control;
    if (LIKELY(control_try_update(control))) return true;
    atomic_fetch_add(&control->update_waiters, 1);
    do {
        struct wait wait =
            wait_begin_for(member->window->endpoint, WAIT_OUTSIDER, &longest_sleep, NULL);
        while (!member->window->failed &&
               (atomic_load(&control->by_adapter[GUARD_UPDATE]) || deaths.unread))
            wait_step(&wait);
        wait_end(&wait);
    } while (!member->window->failed && !control_try_update(control));
    atomic_fetch_sub(&control->update_waiters, 1);
    return !member->window->failed;
}

void update_on_device(const struct update *update, const struct buffer *target, size_t offset) {
    size_t bytes = max_size(update->old_bytes, update->operand_bytes);
    struct buffer part = buffer_of_bytes(must_allocate_bytes(bytes, "staged data"), bytes);
    buffer_read(target, offset, part.base, bytes);
    update_on_host(update, &part, 0);
    buffer_write(target, offset, part.base, update->operand_bytes);
    free(part.base);
}

/* The part of the access that starts at `offset`, with the origin's side packed where need be. */
static void update_part(const struct access *access, const struct buffer *target, size_t offset,
                        size_t step, struct member *shared) {
    alignas(CACHE_LINE) char operand[UPDATE_STEP], old[UPDATE_STEP];
    struct update update = {
        .reducer = access->action == ACTION_SWAP ? NULL : &access->reducer,
        .operand = access->data.type ? operand : buffer_moved(access->data, offset).base,
        .compare = access->compare,
        .operand_bytes = buffer_share(&access->data, offset, step),
        .old = old,
        .old_bytes = buffer_share(&access->result, offset, step),
    };
    if (access->data.type) buffer_read(&access->data, offset, operand, update.operand_bytes);
    if (shared && !begin_update(shared)) return;
    update_apply(&update, target, offset);
    if (shared) control_end_update(shared->control);
    if (update.old_bytes) buffer_write(&access->result, offset, old, update.old_bytes);
}

bool update_copy(const struct access *access, const char *old, char *updated) {
    size_t bytes = access->target.bytes;
    struct buffer staged = buffer_of_bytes(memcpy(updated, old, bytes), bytes);
    struct access blind = *access;
    blind.result.bytes = 0;
    update_part(&blind, &staged, 0, bytes, NULL);
    return memcmp(updated, old, bytes) != 0;
}

/* A rank may put to its own window from within it. */
static void copy(const struct buffer *to, const struct buffer *from, size_t bytes) {
    if (to->type || from->type)
        buffer_copy(to, from, bytes);
    else
        memmove(to->base, from->base, bytes);
}

void direct_access(struct member *member, const struct access *access) {
    struct buffer target = buffer_located(buffer_moved(access->target, (uintptr_t)member->mapped));
    member->window->stored |= access->action != ACTION_GET;
    if (access->action == ACTION_PUT) {
        copy(&target, &access->data, access->data.bytes);
    } else if (access->action == ACTION_GET) {
        copy(&access->result, &target, access->result.bytes);
        atomic_thread_fence(memory_order_acquire); /* MPI_Rget is complete with no flush. */
    } else {
        size_t step = UPDATE_STEP - UPDATE_STEP % access->reducer.unit;
        for (size_t offset = 0; offset < target.bytes && member->control; offset += step)
            update_part(access, &target, offset, step, member);
    }
}

/* Shared memory's RDMA is the kernel's copy: it needs no registration, and ends at once. */
static bool kernel_copy(struct member *member, enum rdma_kind kind, void *local, uintptr_t address,
                        size_t bytes) {
    struct link *link = &member->peer->link;
    struct rdma rdma = {kind, local, bytes, .remote.address = address};
    bool done = link->transport->start_rdma(link, &rdma) == RDMA_DONE;
    atomic_thread_fence(memory_order_acquire); /* As in direct_access: a system call is no fence. */
    return done;
}

/* The result is written last, so that a refusal leaves everything as it was. */
static bool kernel_update(struct member *member, const struct access *access, uintptr_t address) {
    alignas(CACHE_LINE) char old[LARGEST_KERNEL_UPDATE], updated[LARGEST_KERNEL_UPDATE];
    if (!begin_update(member)) return false;
    bool done = kernel_copy(member, RDMA_GET, old, address, access->target.bytes) &&
                (!update_copy(access, old, updated) ||
                 kernel_copy(member, RDMA_PUT, updated, address, access->data.bytes));
    control_end_update(member->control);
    if (done) buffer_write(&access->result, 0, old, access->result.bytes);
    return done;
}

bool kernel_access(struct member *member, const struct access *access) {
    const struct window *window = member->window;
    bool passive = member->access >= ACCESS_UNCHECKED;
    size_t least = access->action == ACTION_PUT && !host_is_crowded() ? SMALLEST_ROOMY_KERNEL_PUT
                                                                      : SMALLEST_ACTIVE_KERNEL_COPY;
    if (!member->control || member->exposure->on_device || access->target.type ||
        window->flavor == SL_WIN_FLAVOR_DYNAMIC || (!passive && access->target.bytes < least))
        return false;
    int local_rank = member->peer->link.local_rank;
    if ((!host_is_crowded() && host_rank_is_waiting(local_rank, window->object.endpoint)) ||
        !epoch_reached(member))
        return false;
    uintptr_t address = member->exposure->base + (uintptr_t)access->target.base;
    if (access->action == ACTION_PUT)
        return !access->data.type &&
               kernel_copy(member, RDMA_PUT, access->data.base, address, access->data.bytes);
    if (access->action == ACTION_GET)
        return !access->result.type &&
               kernel_copy(member, RDMA_GET, access->result.base, address, access->result.bytes);
    /* An update must not overtake earlier ones that went by packet. */
    return access->target.bytes <= LARGEST_KERNEL_UPDATE && member->done >= member->needed &&
           kernel_update(member, access, address);
}
