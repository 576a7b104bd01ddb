/* Seeded random traffic, checked against a plain model of matching.
 *
 * All ranks draw the same plan of sends. A receiver makes up patterns at random, and whichever
 * source answers, the message must be that source's earliest match that is still unreceived. */
/* test: ranks=2,5 */
#include "messages.h"

enum { ROUNDS = 20, MESSAGES = 400, TAGS = 6, COMMS = 2, LARGEST = 1 << 17, BATCH = 8 };

static struct planned {
    int source, destination, comm, tag, bytes;
    bool synchronous, received;
} plan[MESSAGES];

struct receive {
    int source, comm, tag;
    unsigned char *room;
    MPI_Request request;
    MPI_Status status;
};

static MPI_Comm comms[COMMS];
static uint64_t shared, own;

static void draw_plan(void) {
    for (struct planned *message = plan; message < plan + MESSAGES; message++) {
        message->source = random_below(&shared, size);
        message->destination = random_below(&shared, size);
        message->comm = random_below(&shared, COMMS);
        message->tag = random_below(&shared, TAGS);
        message->bytes = random_below(&shared, LARGEST >> random_below(&shared, 17));
        message->synchronous = random_below(&shared, 5) == 0;
        message->received = false;
    }
}

/* The first message that the model says is still to come here and fits, or -1. */
static int earliest_match(int source, int comm, int tag, int from) {
    for (int step = 0; step < MESSAGES; step++) {
        int i = (from + step) % MESSAGES;
        if (plan[i].destination == rank && !plan[i].received &&
            (comm < 0 || plan[i].comm == comm) &&
            (source == MPI_ANY_SOURCE || plan[i].source == source) &&
            (tag == MPI_ANY_TAG || plan[i].tag == tag))
            return i;
    }
    return -1;
}

static void start(struct receive *receive) {
    MPI_Comm comm = comms[receive->comm];
    MPI_Message message;
    MPI_Status *status = &receive->status;
    int way = random_below(&own, 6), source = receive->source, tag = receive->tag;
    if (way == 0) MPI_Probe(source, tag, comm, status);
    for (int found = way != 1; !found;) MPI_Iprobe(source, tag, comm, &found, status);
    if (way == 2) {
        MPI_Mprobe(source, tag, comm, &message, status);
        MPI_Imrecv(receive->room, LARGEST, MPI_BYTE, &message, &receive->request);
    } else {
        MPI_Irecv(receive->room, LARGEST, MPI_BYTE, way < 2 ? status->MPI_SOURCE : source,
                  way < 2 ? status->MPI_TAG : tag, comm, &receive->request);
    }
}

static int claim(int source, const struct receive *receive) {
    int index = earliest_match(source, receive->comm, receive->tag, 0);
    CHECK(index >= 0);
    plan[index].received = true;
    return index;
}

/* Posts several receives before waiting for any. One from any source ends the batch, since the
 * model cannot go on until it knows which source answered. Returns false when none are left. */
static bool receive_batch(struct receive *batch) {
    int expected[BATCH], count = 0;
    for (bool open = true; open && count < BATCH; count++) {
        int like = earliest_match(MPI_ANY_SOURCE, -1, MPI_ANY_TAG, random_below(&own, MESSAGES));
        if (like < 0) break;
        struct receive *receive = &batch[count];
        open = random_below(&own, 4);
        receive->source = open ? plan[like].source : MPI_ANY_SOURCE;
        receive->tag = random_below(&own, 3) ? plan[like].tag : MPI_ANY_TAG;
        receive->comm = plan[like].comm;
        expected[count] = open ? claim(receive->source, receive) : -1;
        start(receive);
    }
    for (int i = count - 1; i >= 0; i--) {
        MPI_Wait(&batch[i].request, &batch[i].status);
        int index = expected[i] >= 0 ? expected[i] : claim(batch[i].status.MPI_SOURCE, &batch[i]);
        check_status(&batch[i].status, plan[index].source, plan[index].tag, plan[index].bytes);
        check_message(batch[i].room, plan[index].bytes, index);
        memset(batch[i].room, GUARD, plan[index].bytes);
    }
    return count > 0;
}

static void run_round(struct receive *batch) {
    MPI_Request sends[MESSAGES];
    unsigned char *data[MESSAGES];
    int count = 0;
    for (int i = 0; i < MESSAGES; i++) {
        if (plan[i].source != rank) continue;
        data[count] = make_message(plan[i].bytes, i);
        (plan[i].synchronous ? MPI_Issend : MPI_Isend)(data[count], plan[i].bytes, MPI_BYTE,
                                                       plan[i].destination, plan[i].tag,
                                                       comms[plan[i].comm], &sends[count]);
        count++;
    }
    while (receive_batch(batch)) continue;
    MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) free(data[i]);
}

int main(void) {
    struct receive batch[BATCH];
    test_start();
    shared = random_seed();
    own = random_next(&shared) + rank;
    for (int i = 0; i < COMMS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < BATCH; i++) batch[i].room = make_room(LARGEST);
    for (int round = 0; round < ROUNDS; round++) {
        draw_plan();
        run_round(batch);
        MPI_Barrier(WORLD);
    }
    for (int i = 0; i < BATCH; i++) free(batch[i].room);
    for (int i = 0; i < COMMS; i++) MPI_Comm_free(&comms[i]);
    return test_finish();
}
