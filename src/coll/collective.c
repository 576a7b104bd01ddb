/* Runs a collective's stages, in the caller's wait or as a task, and keeps its memory. */
#include "coll/collective.h"

#include "base/deferred.h"
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "coll/node/channel.h"
#include "coll/passes.h"
#include "comm/revoke.h"
#include "engine/wait.h"
#include "p2p/p2p.h"
#include "p2p/revoked.h"

#include <stdlib.h>

enum { ALIGNMENT = _Alignof(max_align_t) };

struct extra_memory {
    struct extra_memory *next;
    _Alignas(ALIGNMENT) char bytes[];
};

/* Where a collective with a request lives. */
struct detached {
    struct collective collective;
    _Alignas(ALIGNMENT) char spare[256];
};

struct doom {
    struct comm *comm;
    uint32_t number;
};

/* Memory. */

void *collective_memory(struct collective *collective, size_t bytes) {
    bytes = round_up(bytes, ALIGNMENT);
    if (bytes <= collective->memory.spare_bytes) {
        collective->memory.spare += bytes;
        collective->memory.spare_bytes -= bytes;
        return collective->memory.spare - bytes;
    }
    struct extra_memory *extra = allocate_bytes(sizeof *extra + bytes, "a collective's data");
    if (!extra) {
        collective_fail(collective, SL_ERR_NO_MEM);
        return NULL;
    }
    extra->next = collective->memory.extra;
    collective->memory.extra = extra;
    return extra->bytes;
}

char *stage_workspace(struct collective *collective, size_t bytes) {
    if (!collective->workspace || bytes > collective->workspace_bytes) {
        collective->workspace = collective_memory(collective, bytes);
        collective->workspace_bytes = bytes;
    }
    return collective->workspace;
}

static void free_memory(struct collective *collective, const struct extra_memory *lasting) {
    while (collective->memory.extra != lasting) {
        struct extra_memory *extra = collective->memory.extra;
        collective->memory.extra = extra->next;
        free(extra);
    }
}

void collective_rewind(struct collective *collective, struct memory_state earlier) {
    free_memory(collective, earlier.extra);
    collective->memory = earlier;
    collective->workspace = NULL;
}

void coll_close(void) {
    FOR_EACH_ENDPOINT (endpoint) {
        free(endpoint->spare_collective);
        endpoint->spare_collective = NULL;
    }
    channels_close();
}

/* Messages. */

/* The others may be waiting for this rank, and the notice goes by the first endpoint. */
static void tell_of_doom(void *argument) {
    struct doom *doom = argument;
    comm_doom_collectives(doom->comm, doom->number);
    object_release(&doom->comm->object);
    free(doom);
}

static COLD void succumb(struct collective *collective) {
    struct comm *comm = collective->comm;
    bool is_news = !comm->collective.revoked;
    comm_break_collectives(comm);
    if (!is_news) return;
    struct doom *doom = must_allocate_bytes(sizeof *doom, "revocations");
    *doom = (struct doom){comm, collective->number};
    object_retain(&comm->object);
    defer(tell_of_doom, doom);
}

/* What a death has left unfilled must not be passed on. */
static COLD void note_failure(struct collective *collective, int error) {
    collective_fail(collective, error);
    collective->broken = true;
    if (error == SL_ERR_PROC_FAILED) succumb(collective);
}

static void end_message(struct collective *collective, struct request *request) {
    if (UNLIKELY(request->status.error)) note_failure(collective, request->status.error);
    collective->unfilled -= request->status.bytes; /* A send's status counts none. */
    request_retire(request);
}

static void message_completed(struct request *request) {
    struct collective *collective = request->listener;
    end_message(collective, request);
    if (--collective->messages == 0) collective_wake(collective);
}

static void follow_message(struct collective *collective, int error, struct request *request) {
    if (error) {
        note_failure(collective, error);
    } else if (request_listen(request, message_completed, collective)) {
        collective->messages++;
    } else {
        end_message(collective, request);
    }
}

void stage_send(struct collective *collective, const struct stage *stage, struct buffer data,
                int member) {
    struct request *request = NULL;
    int error = p2p_isend(&data, team_rank(stage->team, member), collective->tag,
                          stage->team->context, SEND_STANDARD, &request);
    follow_message(collective, error, request);
}

void stage_receive(struct collective *collective, const struct stage *stage, struct buffer room,
                   int member) {
    struct request *request = NULL;
    collective->unfilled += room.bytes;
    int error = p2p_irecv(&room, team_rank(stage->team, member), collective->tag,
                          stage->team->context, &request);
    follow_message(collective, error, request);
}

/* Running. */

static ALWAYS_INLINE void reset(struct collective *collective) {
    collective->current = 0;
    collective->unfilled = 0;
    collective->running = NULL;
    collective->watching = collective->broken = collective->may_fall_short = false;
}

static void start(struct collective *collective) {
    reset(collective);
    collective->ran = 0;
    if (UNLIKELY(collective->passes)) {
        pass_begin(collective, 0);
        return;
    }
    for (int index = 0; index < collective->stage_count; index++) {
        struct stage *stage = &collective->stages[index];
        turn_init(&stage->turn, collective);
        if (stage->on_node) channel_enqueue(&stage->turn);
    }
}

static COLD enum step abandon(struct collective *collective) {
    collective->error = collective->comm->collective.revoked;
    for (; collective->current < collective->stage_count; collective->current++) {
        struct stage *stage = &collective->stages[collective->current];
        if (turn_is_held(&stage->turn)) channel_dequeue(&stage->turn);
    }
    if (collective->passes) passes_go_on(collective);
    return STEP_DONE;
}

static void take_step(struct collective *collective, struct stage *stage, enum step step) {
    collective->watching = step == STEP_WATCHING;
    if (step != STEP_DONE) return;
    if (turn_is_held(&stage->turn)) {
        channel_dequeue(&stage->turn);
        if (UNLIKELY(job.keeps_ledger)) channel_count_in_ledger(collective, stage);
    }
    collective->running = NULL;
    collective->current++;
}

static bool has_failed_device(const struct blocks *blocks) {
    bool failed = buffer_outcome(&blocks->first);
    for (int index = 0; index < blocks->count; index++)
        failed |= buffer_outcome(&blocks->each[index]);
    return failed;
}

static COLD void check_devices(struct collective *collective) {
    const struct passes *passes = collective->passes;
    bool failed = passes && (buffer_outcome(&passes->data) || buffer_outcome(&passes->room));
    for (int index = 0; index < collective->stage_count; index++)
        failed |= has_failed_device(&collective->stages[index].from) ||
                  has_failed_device(&collective->stages[index].to);
    if (failed) collective_fail(collective, SL_ERR_OTHER);
}

static enum step run_stages(struct collective *collective) {
    while (!collective->messages || collective->watching) {
        if (UNLIKELY(collective->comm->collective.revoked))
            return collective->messages ? STEP_QUEUED : abandon(collective);
        /* An operand that came short would be made up from whatever was in its room. */
        if (UNLIKELY(collective->unfilled) && !collective->messages && collective->reducer.op &&
            !collective->may_fall_short)
            collective_fail(collective, SL_ERR_TRUNCATE);
        if (collective->current == collective->stage_count) {
            if (UNLIKELY(collective->passes) && passes_go_on(collective)) continue;
            if (UNLIKELY(gpus.failed)) check_devices(collective);
            return STEP_DONE;
        }
        struct stage *stage = &collective->stages[collective->current];
        if (!collective->running) {
            collective->at = (struct cursor){0};
            collective->running = stage->by_messages;
            if (turn_is_held(&stage->turn))
                collective->running = channel_way(collective->channel = stage->turn.channel, stage);
        }
        enum step step = collective->running(collective, stage);
        take_step(collective, stage, step);
        if (step > STEP_AGAIN) return step;
    }
    return STEP_QUEUED;
}

static COLD bool waits_in_vain(const struct collective *collective) {
    const struct comm *comm = collective->comm;
    /* A step goes on starting messages after one of them has failed. */
    if (comm->collective.revoked || comm_is_doomed(comm, collective->number)) return true;
    return collective->watching && channel_awaits_dead(collective->channel);
}

static enum step advance(struct collective *collective) {
    enum step step = run_stages(collective);
    if (step == STEP_DONE || LIKELY(!deaths.count) || !waits_in_vain(collective)) return step;
    succumb(collective);
    return run_stages(collective);
}

static COLD int describe(int error) {
    if (error == SL_ERR_TRUNCATE)
        return FAIL(error, "the ranks disagree on how much data this collective moves; give them "
                           "counts and datatypes that match");
    if (error == SL_ERR_REVOKED) return report_revoked();
    if (error == SL_ERR_PROC_FAILED) return report_dead_peer(NULL);
    if (error == SL_ERR_OTHER && gpus.failed) return gpu_report_failure();
    if (error == SL_ERR_NO_MEM) return FAIL(error, "out of memory for a collective's data");
    return FAIL(error, "a message of this collective failed");
}

static NOINLINE int finish_blocking(struct collective *collective) {
    enum step step = advance(collective);
    /* Progress in shared memory starts a new wait, so that a busy rank does not fall asleep. */
    while (step != STEP_DONE) {
        struct wait wait =
            wait_begin_for(collective->comm->user.endpoint, WAIT_COLLECTIVE, collective, NULL);
        for (collective->moved = false; step != STEP_DONE && !collective->moved;) {
            wait_step(&wait);
            step = advance(collective);
        }
        wait_end(&wait);
    }
    free_memory(collective, NULL);
    return collective->error ? describe(collective->error) : SL_SUCCESS;
}

/* Most are one stage in an open channel, in which no blocking one has to wait for its turn. Such a
 * stage watches its slots for a while, and usually ends without a wait or a poll. */
static ALWAYS_INLINE int run_blocking(struct collective *collective) {
    struct stage *stage = collective->stages;
    if (collective->stage_count != 1 || !stage->on_node || !stage->turn.channel->outboxes ||
        UNLIKELY(collective->comm->collective.revoked || job.keeps_ledger)) {
        start(collective);
        return finish_blocking(collective);
    }
    struct channel *channel = collective->channel = stage->turn.channel;
    struct endpoint *endpoint = collective->comm->user.endpoint;
    if (UNLIKELY(++channel->uses % SHORT_CUTS_PER_POLL == 0)) engine_poll(endpoint);
    reset(collective);
    collective->at = (struct cursor){0};
    channel->looks = wait_may_watch(endpoint) ? BRIEF_LOOKS : 0;
    enum step step = stage->on_node(collective, stage);
    channel->looks = 0;
    if (LIKELY(step == STEP_DONE && !(collective->messages | collective->error) &&
               !collective->memory.extra && !gpus.failed))
        return SL_SUCCESS;
    turn_init(&stage->turn, collective);
    collective->running = stage->on_node;
    take_step(collective, stage, step);
    return finish_blocking(collective);
}

static enum task_state step_task(struct task *task) {
    struct collective *collective = CONTAINER_OF(task, struct collective, task);
    collective->moved = false;
    enum step step = advance(collective);
    if (step == STEP_WATCHING) return collective->moved ? TASK_MOVING : TASK_POLLING;
    if (step == STEP_DONE) {
        task_cancel(task);
        collective->request.status.error = collective->error;
        request_complete(&collective->request);
    }
    return TASK_BLOCKED;
}

static int start_request(struct request *request) {
    struct collective *collective = CONTAINER_OF(request, struct collective, request);
    collective->error = SL_SUCCESS;
    start(collective);
    if (step_task(&collective->task) != TASK_BLOCKED) task_wake(&collective->task);
    return SL_SUCCESS;
}

static void report(struct request *request) {
    if (request->status.error) describe(request->status.error);
}

static void wake(struct request *request) {
    task_wake(&CONTAINER_OF(request, struct collective, request)->task);
}

static int refuse_cancel(struct request *request) {
    (void)request;
    return FAIL(SL_ERR_REQUEST, "a collective cannot be cancelled; wait for it");
}

static void visit_types(const struct blocks *blocks, void (*visit)(const struct buffer *)) {
    visit(&blocks->first);
    for (int index = 0; index < blocks->count; index++) visit(&blocks->each[index]);
}

/* The program may free its datatypes and its operation while a request still needs them. */
static ALWAYS_INLINE void visit_borrowed(struct collective *collective,
                                         void (*visit_buffer)(const struct buffer *),
                                         void (*visit_object)(struct object *)) {
    if (UNLIKELY(collective->passes)) { /* Whose stages come and go, and have no types. */
        visit_buffer(&collective->passes->data);
        visit_buffer(&collective->passes->room);
    }
    for (int index = 0; index < collective->stage_count; index++) {
        visit_types(&collective->stages[index].from, visit_buffer);
        visit_types(&collective->stages[index].to, visit_buffer);
    }
    if (!collective->reducer.op) return;
    visit_object(&collective->reducer.op->object);
    visit_object(&collective->reducer.type->object);
}

static void discard(struct collective *collective) {
    for (int number = 0; collective->own_channels && number < SHARING_TEAMS; number++)
        if (collective->own_channels[number]) channel_free(collective->own_channels[number]);
    free_memory(collective, NULL);
    if (collective->form.kind == COLL_BLOCKING) return;
    void **kept = &collective->comm->user.endpoint->spare_collective;
    if (*kept) free(*kept);
    *kept = CONTAINER_OF(collective, struct detached, collective);
}

static void destroy_request(struct object *object) {
    struct collective *collective = CONTAINER_OF(object, struct collective, request.object);
    visit_borrowed(collective, buffer_release, object_release_shared);
    struct comm *comm = collective->comm;
    object_forget(object);
    discard(collective);
    object_release(&comm->object);
}

static int make_request(struct collective *collective) {
    static const struct request_methods methods[] = {
        [COLL_NONBLOCKING] = {.kind = REQUEST_COLLECTIVE,
                              .cancel = refuse_cancel,
                              .report = report,
                              .wake = wake},
        [COLL_PERSISTENT] = {.kind = REQUEST_COLLECTIVE,
                             .start = start_request,
                             .cancel = refuse_cancel,
                             .report = report,
                             .wake = wake},
    };
    int error = request_init(&collective->request, &methods[collective->form.kind],
                             &collective->comm->object, destroy_request);
    if (error) return error;
    visit_borrowed(collective, buffer_retain, object_retain_shared);
    task_init(&collective->task, collective->comm->user.endpoint, step_task);
    *collective->form.request = &collective->request;
    return collective->form.kind == COLL_NONBLOCKING ? start_request(&collective->request)
                                                     : SL_SUCCESS;
}

static NOINLINE int run_detached(struct collective *collective) {
    int error = collective->error ? collective->error : make_request(collective);
    if (error) discard(collective);
    return error;
}

ALWAYS_INLINE int collective_run(struct collective *collective) {
    bool blocks = collective->form.kind == COLL_BLOCKING && !collective->error;
    return blocks ? run_blocking(collective) : run_detached(collective);
}

/* Persistent collectives may start in a different order on each rank, so each has channels and a
 * tag of its own. Nonblocking ones keep their order only among themselves, as in other libraries:
 * programs count on that, though the standard does not promise it. */
static ALWAYS_INLINE void join_communicator(struct collective *collective,
                                            struct coll_state *state) {
    enum coll_kind kind = collective->form.kind;
    bool persistent = kind == COLL_PERSISTENT, nonblocking = kind == COLL_NONBLOCKING;
    uint32_t made = state->made[kind]++;
    uint32_t tag = persistent ? made % TAG_PERSISTENT | TAG_PERSISTENT
                              : made % TAG_OPERATION + collective->operation * TAG_OPERATION;
    collective->tag =
        (int)tag | (nonblocking ? TAG_NONBLOCKING : 0) | (state->local ? TAG_INTER : 0);
    collective->number = persistent ? made : state->started++;
    if (UNLIKELY(collective->preference) && state->all.costs == &foreign_costs)
        collective->preference = PREFER_CHEAPEST;
    if (!persistent) return;
    struct channel **channels = collective->own_channels =
        collective_memory(collective, SHARING_TEAMS * sizeof(struct channel *));
    for (int number = 0; channels && number < SHARING_TEAMS; number++) channels[number] = NULL;
}

struct channel *collective_own_channel(struct collective *collective, const struct team *team) {
    struct channel **channel = &collective->own_channels[team->number];
    if (!*channel && !(*channel = channel_new(team))) collective_fail(collective, SL_ERR_NO_MEM);
    return *channel;
}

ALWAYS_INLINE struct collective *collective_begin(struct collective_frame *frame,
                                                  enum coll_operation operation,
                                                  enum preference preference, struct comm *comm,
                                                  struct coll_form form) {
    struct detached *detached = NULL;
    if (form.kind != COLL_BLOCKING) {
        void **kept = &comm->user.endpoint->spare_collective;
        detached = *kept ? *kept : allocate_bytes(sizeof *detached, "collective requests");
        *kept = NULL;
    }
    struct collective *collective = detached ? &detached->collective : &frame->collective;
    collective->memory.spare = detached ? detached->spare : frame->spare;
    collective->memory.spare_bytes = detached ? sizeof detached->spare : sizeof frame->spare;
    collective->form = detached ? form : COLL_NOW;
    collective->operation = operation;
    collective->comm = comm;
    collective->state = collective->form.kind == form.kind ? coll_state_of(comm) : NULL;
    collective->error = collective->state ? SL_SUCCESS : SL_ERR_NO_MEM;
    collective->own_channels = NULL;
    collective->preference = preference;
    collective->reducer.op = NULL;
    collective->messages = collective->stage_count = 0;
    collective->moved = false;
    collective->memory.extra = NULL;
    collective->passes = NULL;
    collective->workspace = NULL;
    if (collective->state) join_communicator(collective, collective->state);
    return collective;
}
