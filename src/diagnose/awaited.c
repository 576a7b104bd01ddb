#include "diagnose/awaited.h"

#include "boot/boot.h"
#include "coll/collective.h"
#include "p2p/envelope.h"
#include "rma/window.h"
#include "transport/foreign.h"

#include <string.h>

/* The position of the first span that ends after the process. */
static size_t span_after(const struct bytes *set, process_id process) {
    size_t low = 0, high = span_count(set);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans_of(set)[middle].end <= process)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct process_span *span_with(const struct bytes *set, process_id process) {
    size_t at = span_after(set, process);
    return at < span_count(set) && spans_of(set)[at].first <= process ? &spans_of(set)[at] : NULL;
}

void span_add(struct bytes *set, process_id first, process_id end) {
    for (size_t at = span_after(set, first); first < end; first = spans_of(set)[at++].end) {
        size_t after = span_count(set) - at;
        process_id next = after ? spans_of(set)[at].first : end;
        if (next <= first) continue;
        bytes_reserve(set, sizeof(struct process_span));
        set->length += sizeof(struct process_span);
        struct process_span *span = &spans_of(set)[at];
        memmove(span + 1, span, after * sizeof *span);
        *span =
            (struct process_span){first, min_size(next, end), process_of(job.id, job.rank), first};
    }
}

static void add_peer(struct bytes *set, const struct peer *peer) {
    span_add(set, peer->link.process, peer->link.process + 1);
}

static void add_group(struct bytes *set, const struct group *group) {
    if (!group) return;
    const struct roster *roster = &group->roster;
    int run = !roster->members && roster->stride == 1 ? roster->size : 1;
    for (int rank = 0; rank < roster->size; rank += run)
        span_add(set, roster_process(roster, rank), roster_process(roster, rank) + (size_t)run);
}

static void add_everyone(struct bytes *set) {
    span_add(set, process_of(job.id, 0), process_of(job.id, job.size));
    LIST_FOR_EACH_ITEM (const struct peer, peer, &FIRST_ENDPOINT->peers.all, all)
        if (process_is_foreign(peer->link.process) && link_is_tied(&peer->link))
            add_peer(set, peer);
}

static void add_members(struct bytes *set, const void *owner) {
    const struct object *object = owner;
    if (object && object->kind == OBJECT_WINDOW) {
        add_members(set, ((const struct window *)object)->comm);
    } else if (object && object->kind == OBJECT_COMM) {
        add_group(set, ((const struct comm *)object)->group);
        add_group(set, ((const struct comm *)object)->remote);
    } else {
        add_everyone(set);
    }
}

static void add_pending_requests(struct bytes *set) {
    const struct request *last_wide = NULL;
    for (uint32_t slot = 0; slot < object_tables[OBJECT_REQUEST].used; slot++) {
        const struct request *request = request_pending_at(slot);
        if (!request) continue;
        if (request->awaited) {
            add_peer(set, request->awaited);
        } else if (!last_wide || last_wide->owner != request->owner) {
            add_members(set, request->owner);
            last_wide = request;
        }
    }
}

static const void *owner_of(const struct wait *wait) {
    switch (wait->reason) {
    case WAIT_REQUEST: return ((const struct request *)wait->subject)->owner;
    case WAIT_PROBE: return comm_with_id(((const struct envelope *)wait->subject)->context);
    case WAIT_COLLECTIVE: return ((const struct collective *)wait->subject)->comm;
    case WAIT_WINDOW: return wait->subject;
    case WAIT_TARGET: return ((const struct member *)wait->subject)->window;
    default: return NULL;
    }
}

void awaited_add(struct bytes *set, const struct vain_test *test) {
    FOR_EACH_ENDPOINT (endpoint)
        LIST_FOR_EACH_ITEM (const struct wait, wait, &endpoint->waits, all) {
            /* A lock's holder may be any rank of the window. */
            if (wait->awaited && wait->reason != WAIT_TARGET)
                add_peer(set, wait->awaited);
            else if (wait->reason == WAIT_ANY_REQUEST)
                add_pending_requests(set);
            else
                add_members(set, owner_of(wait));
        }
    if (!test) return;
    if (test->awaited)
        add_peer(set, test->awaited);
    else if (test->owners_differ)
        add_everyone(set);
    else if (test->owner)
        add_members(set, test->owner);
    else
        add_pending_requests(set);
}
