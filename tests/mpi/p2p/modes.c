/* Every send mode delivers, in its blocking, nonblocking and persistent form. */
#include "messages.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static const struct mode {
    blocking_send *send;
    request_send *start, *init;
    bool needs_posted_receive;
} modes[] = {{MPI_Send, MPI_Isend, MPI_Send_init, false},
             {MPI_Ssend, MPI_Issend, MPI_Ssend_init, false},
             {MPI_Bsend, MPI_Ibsend, MPI_Bsend_init, false},
             {MPI_Rsend, MPI_Irsend, MPI_Rsend_init, true}};

static void send_by(const struct mode *mode, enum form form, int bytes, int destination) {
    MPI_Request request = MPI_REQUEST_NULL;
    unsigned char *data = make_message(bytes, form);
    attach_buffer(1, bytes);
    if (form == BLOCKING) mode->send(data, bytes, MPI_BYTE, destination, 5, WORLD);
    if (form == NONBLOCKING) mode->start(data, bytes, MPI_BYTE, destination, 5, WORLD, &request);
    if (form == PERSISTENT) {
        mode->init(data, bytes, MPI_BYTE, destination, 5, WORLD, &request);
        MPI_Start(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT) MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
    explicit_bzero(data, bytes);
    detach_buffer();
    free(data);
}

static void for_each_way(void (*test)(const struct mode *, enum form, int bytes)) {
    for (int mode = 0; mode < LENGTH(modes); mode++)
        for (enum form form = 0; form < FORMS; form++)
            for (int i = 0; i < LENGTH(SOME_SIZES); i++) test(&modes[mode], form, SOME_SIZES[i]);
}

/* Rank 0 posts a receive, and then `sender` sends. */
static void post_then_send(const struct mode *mode, enum form form, int bytes, int sender) {
    MPI_Request request;
    MPI_Status status;
    unsigned char *room = make_room(bytes);
    if (rank == 0) MPI_Irecv(room, bytes, MPI_BYTE, sender, 5, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == sender) send_by(mode, form, bytes, 0);
    if (rank == 0) {
        MPI_Wait(&request, &status);
        check_status(&status, sender, 5, bytes);
        check_message(room, bytes, form);
    }
    free(room);
}

static void reaches_a_posted_receive(const struct mode *mode, enum form form, int bytes) {
    post_then_send(mode, form, bytes, 1);
}

static void reaches_the_sender_itself(const struct mode *mode, enum form form, int bytes) {
    post_then_send(mode, form, bytes, 0);
}

static void reaches_a_later_receive(const struct mode *mode, enum form form, int bytes) {
    if (mode->needs_posted_receive) return;
    if (rank == 1) send_by(mode, form, bytes, 0);
    if (rank != 0) return;
    MPI_Probe(1, 5, WORLD, MPI_STATUS_IGNORE);
    receive_message(bytes, form, 1, 5);
}

static void vanishes_into_the_null_process(const struct mode *mode, enum form form, int bytes) {
    send_by(mode, form, bytes, MPI_PROC_NULL);
    CHECK(!is_waiting(MPI_ANY_SOURCE, MPI_ANY_TAG));
}

static void a_synchronous_send_waits_for_its_receive(void) {
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        int bytes = SOME_SIZES[i];
        if (rank == 0) {
            MPI_Probe(1, 5, WORLD, MPI_STATUS_IGNORE);
            send_signal(1);
            await_signal(1);
            receive_message(bytes, i, 1, 5);
            continue;
        }
        MPI_Request request;
        unsigned char *data = make_message(bytes, i);
        MPI_Issend(data, bytes, MPI_BYTE, 0, 5, WORLD, &request);
        await_signal(0);
        for (int tries = 0; tries < 20; tries++) CHECK(!is_complete(&request));
        send_signal(0);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(data);
    }
}

static void the_null_process_sends_an_empty_message(void) {
    int value = 7;
    MPI_Status status;
    MPI_Request request;
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &request);
    MPI_Wait(&request, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK_EQUAL(value, 7);
}

int main(void) {
    test_start();
    for_each_way(reaches_a_posted_receive);
    for_each_way(reaches_the_sender_itself);
    for_each_way(reaches_a_later_receive);
    MPI_Barrier(WORLD);
    for_each_way(vanishes_into_the_null_process);
    MPI_Barrier(WORLD);
    RUN(a_synchronous_send_waits_for_its_receive);
    RUN(the_null_process_sends_an_empty_message);
    return test_finish();
}
