/* Seeded random traffic, checked against a plain model of matching.
 *
 * All ranks draw the same plan of sends. A receiver makes up patterns at random, and whichever
 * source answers, the message must be that source's earliest match that is still unreceived. */
#pragma once

#include "messages.h"

enum { MESSAGES_MAX = 400, TAGS = 6, COMMS = 2, BATCH = 8, BUFFERED_BYTES = 64 };

enum send_way { STANDARD, SYNCHRONOUS, SPACED, COUNTS_ON_BUFFERING };

static struct planned {
    int source, destination, comm, tag, bytes;
    enum send_way way;
    bool received;
} plan[MESSAGES_MAX];
static int planned, largest;

struct receive {
    int source, comm, tag;
    bool spaced;
    unsigned char *room;
    MPI_Request request;
    MPI_Status status;
};

static MPI_Comm comms[COMMS];
static MPI_Datatype every_other_byte;
static uint64_t shared, own; /* The first is the same on all ranks. */

static void draw_plan(void) {
    for (struct planned *message = plan; message < plan + planned; message++) {
        message->source = random_below(&shared, size);
        message->destination = random_below(&shared, size);
        message->comm = random_below(&shared, COMMS);
        message->tag = random_below(&shared, TAGS);
        message->bytes = random_below(&shared, (largest >> random_below(&shared, 16)) + 1);
        message->way = random_below(&shared, 2) ? STANDARD : random_below(&shared, 4);
        if (message->way == COUNTS_ON_BUFFERING) message->bytes %= BUFFERED_BYTES;
        message->received = false;
    }
}

/* The first message that the model says is still to come here and fits, or -1. */
static int earliest_match(int source, int comm, int tag, int from) {
    for (int step = 0; step < planned; step++) {
        int i = (from + step) % planned;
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
    MPI_Datatype type = receive->spaced ? every_other_byte : MPI_BYTE;
    MPI_Message message;
    MPI_Status *status = &receive->status;
    int way = random_below(&own, 8), source = receive->source, tag = receive->tag;
    if (way == 0) MPI_Probe(source, tag, comm, status);
    for (int found = way != 1; !found;) MPI_Iprobe(source, tag, comm, &found, status);
    if (way == 2) MPI_Mprobe(source, tag, comm, &message, status);
    for (int found = way != 3; !found;) MPI_Improbe(source, tag, comm, &found, &message, status);
    if (way == 2 || way == 3) {
        MPI_Imrecv(receive->room, largest, type, &message, &receive->request);
    } else {
        MPI_Irecv(receive->room, largest, type, way < 2 ? status->MPI_SOURCE : source,
                  way < 2 ? status->MPI_TAG : tag, comm, &receive->request);
    }
}

static void finish_somehow(MPI_Request *request, MPI_Status *status) {
    if (random_below(&own, 4))
        MPI_Wait(request, status);
    else
        for (int complete = false; !complete;) MPI_Test(request, &complete, status);
}

static void close_gaps(unsigned char *room, int bytes) {
    for (int i = 0; i < bytes; i++) {
        CHECK_EQUAL(room[2 * i + 1], GUARD);
        room[i] = room[2 * i];
    }
    memset(room + bytes, GUARD, bytes);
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
        int like = earliest_match(MPI_ANY_SOURCE, -1, MPI_ANY_TAG, random_below(&own, planned));
        if (like < 0) break;
        struct receive *receive = &batch[count];
        open = random_below(&own, 4);
        receive->source = open ? plan[like].source : MPI_ANY_SOURCE;
        receive->tag = random_below(&own, 3) ? plan[like].tag : MPI_ANY_TAG;
        receive->comm = plan[like].comm;
        expected[count] = open ? claim(receive->source, receive) : -1;
        receive->spaced = random_below(&own, 5) == 0;
        start(receive);
    }
    for (int i = count - 1; i >= 0; i--) {
        finish_somehow(&batch[i].request, &batch[i].status);
        int index = expected[i] >= 0 ? expected[i] : claim(batch[i].status.MPI_SOURCE, &batch[i]);
        check_status(&batch[i].status, plan[index].source, plan[index].tag, plan[index].bytes);
        if (batch[i].spaced) close_gaps(batch[i].room, plan[index].bytes);
        check_message(batch[i].room, plan[index].bytes, index);
        memset(batch[i].room, GUARD, plan[index].bytes);
    }
    return count > 0;
}

/* Returns the data, which must last until the request has finished. */
static unsigned char *send_planned(int index, MPI_Request *request) {
    const struct planned *message = &plan[index];
    bool spaced = message->way == SPACED;
    unsigned char *data = make_room((size_t)message->bytes << spaced);
    for (int i = 0; i < message->bytes; i++) data[i << spaced] = pattern_byte(i, index);
    *request = MPI_REQUEST_NULL;
    if (message->way == COUNTS_ON_BUFFERING)
        MPI_Send(data, message->bytes, MPI_BYTE, message->destination, message->tag,
                 comms[message->comm]);
    else
        (message->way == SYNCHRONOUS ? MPI_Issend : MPI_Isend)(
            data, message->bytes, spaced ? every_other_byte : MPI_BYTE, message->destination,
            message->tag, comms[message->comm], request);
    return data;
}

/* Calls `meanwhile`, if given, between batches of receives. */
static inline void traffic_round(int messages, int most_bytes, void (*meanwhile)(void)) {
    MPI_Request sends[MESSAGES_MAX];
    unsigned char *data[MESSAGES_MAX];
    struct receive batch[BATCH];
    int count = 0;
    planned = messages;
    largest = most_bytes;
    draw_plan();
    for (int i = 0; i < planned; i++) {
        if (plan[i].source != rank) continue;
        data[count] = send_planned(i, &sends[count]);
        count++;
    }
    for (int i = 0; i < BATCH; i++) batch[i].room = make_room(2 * (size_t)largest);
    do
        if (meanwhile) meanwhile();
    while (receive_batch(batch));
    MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) free(data[i]);
    for (int i = 0; i < BATCH; i++) free(batch[i].room);
    MPI_Barrier(WORLD); /* Or a wildcard could take a message of the next round. */
}

static inline void traffic_open(uint64_t seed) {
    shared = seed;
    own = random_next(&shared) + rank;
    for (int i = 0; i < COMMS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other_byte);
    MPI_Type_commit(&every_other_byte);
}

static inline void traffic_close(void) {
    for (int i = 0; i < COMMS; i++) MPI_Comm_free(&comms[i]);
    MPI_Type_free(&every_other_byte);
}
