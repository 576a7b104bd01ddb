#include "rma/target.h"

#include "rma/access.h"
#include "rma/packet.h"

/* An operation whose payload comes in pieces, or that has to wait. */
struct arrival {
    struct list queue;
    struct sink sink;
    struct member *member;
    struct operation operation;
    _Alignas(16) char payload[];
};

static void answer_sent(struct packet *sent) {
    struct rma_packet *packet = CONTAINER_OF(sent, struct rma_packet, base);
    struct member *member = packet->member;
    rma_packet_free(packet);
    member->window->answers_leaving--;
    if (--member->answers_leaving == 0 && member->awaits_answers) {
        member->awaits_answers = false;
        target_resume(member->window);
    }
}

/* `fetched` is NULL unless the operation fetches. */
static void conclude(struct member *member, const struct operation *operation, size_t bytes,
                     struct rma_packet *fetched) {
    struct window *window = member->window;
    member->carried_out += operation_cost(operation, bytes);
    window->counted += (operation->flags & OPERATION_COUNTED) != 0;
    if (!(operation->flags & OPERATION_ANSWER)) return;
    struct answer answer = {member->exposure->index, window->rank, member->carried_out,
                            fetched != NULL};
    member->answers_leaving++;
    window->answers_leaving++;
    rma_packet_post(fetched ? fetched : rma_packet_new(member, 0), PACKET_RMA_ANSWER, &answer,
                    sizeof answer, answer_sent);
}

static struct buffer place_of(const struct member *member, const struct operation *operation,
                              size_t bytes) {
    return (struct buffer){
        .base = (char *)((uintptr_t)member->window->base + (uintptr_t)operation->address),
        .type = operation->flags & OPERATION_TYPED ? member->type_received : NULL,
        .bytes = bytes};
}

/* The origin has checked the range, unless the window is dynamic. */
static bool is_inside(const struct member *member, const struct operation *operation, size_t bytes,
                      struct block *outside) {
    struct buffer place = place_of(member, operation, bytes);
    return member->window->flavor != SL_WIN_FLAVOR_DYNAMIC ||
           dynamic_holds(member->window, &place, operation->offset, bytes, outside);
}

static void update(struct member *member, const struct operation *operation, const char *payload,
                   size_t bytes, struct rma_packet *fetched) {
    struct buffer place = place_of(member, operation, max_size(bytes, operation->bytes));
    struct update update = {.operand = payload,
                            .operand_bytes = bytes,
                            .old = fetched ? fetched->room : NULL,
                            .old_bytes = operation->bytes};
    struct reducer reducer;
    if (operation->action == ACTION_SWAP) {
        update.compare = payload + bytes;
    } else {
        struct datatype *type = place.type ? place.type : &predefined_types[operation->basic];
        if (reducer_init_accumulate(&reducer, op_predefined(operation->op), type))
            fatal("cannot apply rank %d's accumulate: %s", member->rank, error_detail());
        update.reducer = &reducer;
    }
    control_begin_update(member->window->control);
    update_apply(&update, &place, operation->offset);
    control_end_update(member->window->control);
}

/* Returns what is to go back, if the operation fetches. */
static struct rma_packet *move_data(struct member *member, const struct operation *operation,
                                    const char *payload, size_t bytes) {
    if (operation->action == ACTION_SWAP) bytes /= 2;
    struct block outside;
    bool inside = is_inside(member, operation, max_size(bytes, operation->bytes), &outside);
    bool staged = inside && operation->action != ACTION_GET;
    struct rma_packet *fetched =
        operation->bytes ? rma_packet_new(member, staged ? operation->bytes : 0) : NULL;
    if (!inside) {
        struct fault fault = {member->exposure->index, member->window->rank, outside.displacement,
                              outside.bytes};
        peer_signal(member->peer, PACKET_RMA_FAULT, &fault, sizeof fault);
    } else if (operation->action == ACTION_PUT) {
        struct buffer place = place_of(member, operation, bytes);
        buffer_write(&place, operation->offset, payload, bytes);
    } else if (operation->action != ACTION_GET) {
        update(member, operation, payload, bytes, fetched);
    } else if (fetched) {
        fetched->base.payload = place_of(member, operation, operation->bytes);
    }
    return fetched;
}

static void define_type(struct member *member, const void *description, size_t bytes) {
    if (member->type_received) object_release(&member->type_received->object);
    if (datatype_deserialize(description, bytes, &member->type_received))
        fatal("cannot take rank %d's target datatype: %s", member->rank, error_detail());
}

/* A rank on this host releases the lock and then reads `queued`; this does the reverse. So either
 * the second try succeeds, or that rank sends ACTION_RETRY. */
static bool try_lock(struct control *control, bool exclusive) {
    if (control_try_lock(control, exclusive)) return true;
    atomic_store(&control->queued, true);
    return control_try_lock(control, exclusive);
}

static bool is_early(const struct window *window, const struct operation *operation) {
    return (int32_t)(operation->epoch - window->epoch) > 0;
}

/* False, with nothing done, if the operation has to wait. */
static bool carry_out(struct member *member, const struct operation *operation, const char *payload,
                      size_t bytes) {
    struct window *window = member->window;
    if (is_early(window, operation)) return false;
    bool exclusive = operation->flags & OPERATION_EXCLUSIVE;
    struct rma_packet *fetched = NULL;
    switch (operation->action) {
    case ACTION_DEFINE: define_type(member, payload, bytes); break;
    case ACTION_LOCK:
        if (!try_lock(window->control, exclusive)) return false;
        break;
    case ACTION_UNLOCK:
        /* An answer to a get reads the window until it has left. */
        member->awaits_answers = member->answers_leaving;
        if (member->awaits_answers) return false;
        control_unlock(window->control, exclusive);
        break;
    case ACTION_POST: member->posts++; break;
    case ACTION_COMPLETE: window->completions_due--; break;
    case ACTION_NOTHING:
    case ACTION_RETRY: break;
    default: fetched = move_data(member, operation, payload, bytes);
    }
    conclude(member, operation, bytes, fetched);
    if (operation->action == ACTION_UNLOCK || operation->action == ACTION_RETRY)
        target_resume(window);
    return true;
}

static void resume_member(struct member *member) {
    LIST_FOR_EACH (node, &member->kept) {
        struct arrival *arrival = CONTAINER_OF(node, struct arrival, queue);
        if (!carry_out(member, &arrival->operation, arrival->payload, arrival->sink.buffer.bytes))
            return;
        list_remove(node);
        free(arrival);
    }
    list_remove(&member->blocked);
}

void target_resume_blocked(struct window *window) {
    window->resume_again = true;
    if (window->resuming) return;
    window->resuming = true;
    while (window->resume_again) {
        window->resume_again = false;
        if (atomic_load(&window->control->queued)) atomic_store(&window->control->queued, false);
        LIST_FOR_EACH (node, &window->blocked)
            resume_member(CONTAINER_OF(node, struct member, blocked));
    }
    window->resuming = false;
}

static void keep(struct arrival *arrival) {
    struct member *member = arrival->member;
    if (list_empty(&member->kept)) list_append(&member->window->blocked, &member->blocked);
    list_append(&member->kept, &arrival->queue);
}

static void arrival_filled(struct sink *sink) {
    struct arrival *arrival = CONTAINER_OF(sink, struct arrival, sink);
    struct member *member = arrival->member;
    if (list_empty(&member->kept) &&
        carry_out(member, &arrival->operation, arrival->payload, sink->buffer.bytes))
        free(arrival);
    else
        keep(arrival);
}

static void put_landed(struct sink *sink) {
    struct arrival *arrival = CONTAINER_OF(sink, struct arrival, sink);
    conclude(arrival->member, &arrival->operation, sink->buffer.bytes, NULL);
    free(arrival);
}

static struct sink *take_operation(struct link *from, uint8_t kind, const void *header,
                                   const void *payload, size_t bytes) {
    (void)from, (void)kind;
    const struct operation *operation = header;
    struct window *window = window_addressed(operation->window, operation->rank);
    if (!window) return NULL;
    struct member *member = member_of(window, operation->rank);
    bool next = list_empty(&member->kept) && !is_early(window, operation);
    if (next && (payload || !bytes) && carry_out(member, operation, payload, bytes)) return NULL;

    struct block outside;
    bool in_place = next && operation->action == ACTION_PUT && !operation->offset &&
                    is_inside(member, operation, bytes, &outside);
    struct arrival *arrival =
        must_have(allocate_bytes(sizeof *arrival + (in_place ? 0 : bytes), "one-sided packets"));
    arrival->member = member;
    arrival->operation = *operation;
    arrival->sink = in_place
                        ? (struct sink){place_of(member, operation, bytes), put_landed}
                        : (struct sink){buffer_of_bytes(arrival->payload, bytes), arrival_filled};
    return &arrival->sink;
}

void target_open(void) {
    packet_handlers[PACKET_RMA_OPERATION] = take_operation;
}
