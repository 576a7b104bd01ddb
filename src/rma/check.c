/* What a target checks before it trusts an operation. */
#include "rma/access.h"
#include "rma/target.h"

static bool is_well_formed(const struct operation *operation, size_t payload) {
    bool typed = operation->flags & OPERATION_TYPED;
    if ((operation->offset && (!typed || operation->action == ACTION_GET)) ||
        (operation->bytes && !(operation->flags & OPERATION_ANSWER)))
        return false;
    if (operation->flags & OPERATION_RDMA)
        return operation->action <= ACTION_GET && !typed && operation->bytes &&
               payload - sizeof(struct remote_key) <= PACKED_KEY_MAX;
    switch (operation->action) {
    case ACTION_PUT:
    case ACTION_RESENT:
    case ACTION_DEFINE: return payload && !operation->bytes;
    case ACTION_GET: return operation->bytes && !payload;
    case ACTION_ACCUMULATE:
        return max_size(payload, operation->bytes) <= LONGEST_UPDATE_STEP &&
               op_predefined(operation->op) && operation->basic < PREDEFINED_SLOTS &&
               predefined_types[operation->basic].size;
    case ACTION_SWAP:
        return !typed && operation->bytes <= LARGEST_ELEMENT && payload == 2 * operation->bytes;
    default: return operation->action <= ACTION_COMPLETE && !payload && !operation->bytes;
    }
}

void operation_check_form(const struct link *from, const struct operation *operation,
                          size_t payload) {
    if (!is_well_formed(operation, payload))
        protocol_violated(from, "a malformed one-sided operation");
}

/* The span of all the elements up to the last that the part touches. False if there is none. */
static bool find_span(const struct buffer *place, uint64_t offset, struct span *span) {
    int64_t end;
    if (__builtin_add_overflow(offset, place->bytes, &end)) return false;
    *span = (struct span){0, end};
    return !place->type || (place->type->size && end &&
                            !datatype_span(place->type, (end - 1) / place->type->size + 1, span));
}

bool operation_locate(const struct member *member, const struct operation *operation, size_t bytes,
                      struct buffer *place, struct block *outside) {
    const struct window *window = member->window;
    bool typed = operation->flags & OPERATION_TYPED,
         dynamic = window->flavor == SL_WIN_FLAVOR_DYNAMIC;
    *place = buffer_located(
        buffer_moved((struct buffer){window->base, typed ? member->type_received : NULL, bytes},
                     operation->address));
    struct span span;
    int64_t size = window->exposures[window->rank].size, first;
    if ((typed && !place->type) || !find_span(place, operation->offset, &span) ||
        (!dynamic && (__builtin_add_overflow(operation->address, span.offset, &first) ||
                      first < 0 || first > size - span.bytes)))
        protocol_violated(&member->peer->link, "a one-sided operation outside the window");
    return !dynamic || dynamic_holds(window, place, operation->offset, bytes, outside);
}
