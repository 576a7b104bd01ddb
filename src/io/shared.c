/* Asks rank 0 for the shared pointer, and answers there. */
#include "io/shared.h"

#include "base/constants.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "datatype/op.h"
#include "engine/deaths.h"
#include "engine/helper.h"
#include "engine/wait.h"
#include "transport/blame.h"

/* The question, and the answer with the former position in `etypes`. */
struct advance {
    uint64_t file_id, index;
    int64_t etypes;
};

enum { CLOSED = -1 };

/* Unanswered, oldest first. Each file's rank 0 answers in order. */
static struct list questions = LIST_INIT(questions);

struct question {
    struct list queue;
    const struct peer *asked;
    int64_t position;
};

/* A pointer that would overflow stays at the top, where every access is refused. */
static int64_t add_saturating(int64_t position, int64_t etypes) {
    return etypes > INT64_MAX - position ? INT64_MAX : position + etypes;
}

static int64_t advance_here(struct file *file, int64_t etypes) {
    int64_t former = file->shared_position;
    file->shared_position = add_saturating(former, etypes);
    return former;
}

static void question_arrived(struct peer *peer, const void *header) {
    struct advance advance = *(const struct advance *)header;
    struct file *file = (struct file *)object_at(OBJECT_FILE, (uint32_t)advance.index);
    bool is_open = file && file->served && file->comm->user.id == advance.file_id;
    if (!is_open && job.survives) { /* After a death, ranks close a file without each other. */
        peer_signal(peer, PACKET_ADVANCED, &(struct advance){.etypes = CLOSED}, sizeof advance);
        return;
    }
    if (!is_open || group_rank_of(file->comm->group, peer->link.process) == SL_UNDEFINED ||
        advance.etypes < 0)
        protocol_violated(&peer->link,
                          "a bad move of a shared file pointer, or one for a closed file");
    advance.etypes = advance_here(file, advance.etypes);
    peer_signal(peer, PACKET_ADVANCED, &advance, sizeof advance);
}

static void answer_arrived(struct peer *peer, const void *header) {
    const struct advance *advance = header;
    LIST_FOR_EACH_ITEM (struct question, question, &questions, queue) {
        if (question->asked != peer || advance->etypes < (job.survives ? CLOSED : 0)) continue;
        question->position = advance->etypes;
        list_remove(&question->queue);
        return;
    }
    protocol_violated(&peer->link, "a shared file pointer that is negative or was not asked for");
}

void shared_pointer_serve(struct file *file) {
    if (file->comm->size == 1) return;
    peer_on_signal(PACKET_ADVANCE, question_arrived);
    file->served = true;
    helper_duty_begin(FIRST_ENDPOINT);
}

void shared_pointer_withdraw(struct file *file) {
    if (!file->served) return;
    file->served = false;
    helper_duty_end(FIRST_ENDPOINT);
}

int64_t shared_pointer_advance(struct file *file, int64_t etypes) {
    if (file->comm->rank == 0) return advance_here(file, etypes);
    struct peer *first = roster_peer(&file->comm->group->roster, 0);
    struct question question = {.asked = first, .position = CLOSED};
    struct advance advance = {file->comm->user.id, file->first_index, etypes};
    list_append(&questions, &question.queue);
    peer_on_signal(PACKET_ADVANCED, answer_arrived);
    peer_signal(first, PACKET_ADVANCE, &advance, sizeof advance);
    struct wait wait = wait_begin(NULL); /* Rank 0 answers whatever it is waiting for. */
    while (!list_empty(&question.queue) && !first->dead) wait_step(&wait);
    wait_end(&wait);
    list_remove(&question.queue);
    return question.position;
}

int shared_pointer_replace(struct file *file, int64_t position, int64_t *former) {
    *former = file->shared_position;
    file->shared_position = position;
    return coll_bcast_bytes(former, sizeof *former, 0, file->comm, COLL_NOW);
}

int shared_pointer_divide(struct file *file, int64_t etypes, int64_t *offset) {
    struct comm *comm = file->comm;
    int64_t through_me, start = 0;
    file_await_collectives(file);
    int error = coll_scan(SCAN_INCLUSIVE, &etypes, &through_me, 1, DATATYPE(INT64_T), OP(SUM), comm,
                          COLL_NOW);
    if (error) return error;
    /* The last rank has the total, and so knows that all have finished their earlier accesses. */
    if (comm->rank == comm->size - 1) start = shared_pointer_advance(file, through_me);
    error = coll_bcast_bytes(&start, sizeof start, comm->size - 1, comm, COLL_NOW);
    if (!error && start < 0) return report_dead_peer(NULL);
    *offset = add_saturating(start, through_me - etypes);
    return error;
}
