/* A buffered send needs no receive, and no more room than the standard says. */
/* test: ranks=1,2 */
#include "messages.h"

enum { MESSAGES = 5, LARGE = 200001 };

static void send_buffered(int bytes, int seed) {
    unsigned char *data = make_message(bytes, seed);
    CHECK_CLASS(MPI_Bsend(data, bytes, MPI_BYTE, next_rank(), seed, WORLD), MPI_SUCCESS);
    explicit_bzero(data, bytes);
    free(data);
}

static void send_all_then_receive_backwards(int bytes) {
    for (int i = 0; i < MESSAGES; i++) send_buffered(bytes, i);
    MPI_Barrier(WORLD);
    for (int i = MESSAGES - 1; i >= 0; i--) receive_message(bytes, i, previous_rank(), i);
}

static void the_stated_overhead_is_enough(void) {
    for (int i = 0; i < LENGTH(SOME_SIZES); i++) {
        attach_buffer(MESSAGES, SOME_SIZES[i] + 1);
        send_all_then_receive_backwards(SOME_SIZES[i] + 1);
        detach_buffer();
    }
}

static void room_is_used_again(void) {
    attach_buffer(2, LARGE);
    for (int i = 0; i < 30; i++) {
        send_buffered(LARGE - i * 1000, i);
        receive_message(LARGE - i * 1000, i, previous_rank(), i);
        MPI_Barrier(WORLD);
    }
    detach_buffer();
}

/* The standard's circular queue would have the third message at its end, and room at its start. */
static void room_in_pieces_is_enough(void) {
    attach_buffer(3, LARGE);
    send_buffered(LARGE, 1);
    send_buffered(LARGE, 2);
    receive_message(LARGE, 2, previous_rank(), 2);
    MPI_Barrier(WORLD);
    send_buffered(LARGE, 3);
    receive_message(LARGE, 1, previous_rank(), 1);
    MPI_Barrier(WORLD);
    send_buffered(2 * LARGE, 4);
    receive_message(2 * LARGE, 4, previous_rank(), 4);
    receive_message(LARGE, 3, previous_rank(), 3);
    detach_buffer();
}

static void detaching_waits_for_delivery(void) {
    MPI_Request request;
    unsigned char *room = make_room(LARGE);
    MPI_Irecv(room, LARGE, MPI_BYTE, previous_rank(), 1, WORLD, &request);
    attach_buffer(1, LARGE);
    send_buffered(LARGE, 1);
    detach_buffer();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_message(room, LARGE, 1);
    free(room);
}

static void detaching_returns_what_was_attached(void) {
    static char buffer[2000];
    void *address;
    int bytes;
    MPI_Buffer_attach(buffer + 3, 1001);
    MPI_Buffer_detach(&address, &bytes);
    CHECK(address == buffer + 3 && bytes == 1001);
}

static void too_little_room_is_an_error(void) {
    static char data[LARGE];
    CHECK_CLASS(MPI_Bsend(data, LARGE, MPI_BYTE, next_rank(), 0, WORLD), MPI_ERR_BUFFER);
    attach_buffer(1, LARGE / 2);
    CHECK_CLASS(MPI_Bsend(data, LARGE, MPI_BYTE, next_rank(), 0, WORLD), MPI_ERR_BUFFER);
    detach_buffer();
}

#if MPI_VERSION >= 5
static void an_automatic_buffer_grows(void) {
    void *address;
    int bytes;
    MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
    send_all_then_receive_backwards(LARGE);
    MPI_Comm_flush_buffer(WORLD);
    MPI_Comm_detach_buffer(WORLD, &address, &bytes);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
}

static void flushing_empties_the_buffer(void) {
    attach_buffer(1, LARGE);
    for (int i = 0; i < 3; i++) {
        MPI_Request flushed;
        send_buffered(LARGE, i);
        MPI_Buffer_iflush(&flushed);
        receive_message(LARGE, i, previous_rank(), i);
        MPI_Wait(&flushed, MPI_STATUS_IGNORE);
    }
    detach_buffer();
}

enum owner { PROCESS, COMMUNICATOR, SESSION };

/* The buffer holds one message, so each send shows that the flush before it has made room. */
static void send_through(enum owner owner, MPI_Session session, MPI_Comm comm) {
    unsigned char *data = make_message(LARGE, 3), *room = make_room(LARGE);
    for (int round = 0; round < 3; round++) {
        MPI_Request receiving, flushed = MPI_REQUEST_NULL;
        CHECK_CLASS(MPI_Bsend(data, LARGE, MPI_BYTE, next_rank(), 0, comm), MPI_SUCCESS);
        if (round % 2 && owner == COMMUNICATOR) MPI_Comm_iflush_buffer(comm, &flushed);
        if (round % 2 && owner == SESSION) MPI_Session_iflush_buffer(session, &flushed);
        MPI_Irecv(room, LARGE, MPI_BYTE, previous_rank(), 0, comm, &receiving);
        if (flushed != MPI_REQUEST_NULL)
            MPI_Wait(&flushed, MPI_STATUS_IGNORE);
        else if (owner == PROCESS)
            MPI_Buffer_flush();
        else
            owner == SESSION ? MPI_Session_flush_buffer(session) : MPI_Comm_flush_buffer(comm);
        MPI_Wait(&receiving, MPI_STATUS_IGNORE);
        check_message(room, LARGE, 3);
    }
    free(data);
    free(room);
}

static void a_session_and_a_communicator_have_buffers_of_their_own(void) {
    static char buffer[LARGE + MPI_BSEND_OVERHEAD];
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    void *address;
    int bytes;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "buffered", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Session_attach_buffer(session, buffer, sizeof buffer);
    send_through(SESSION, session, comm);
    MPI_Session_detach_buffer(session, &address, &bytes);
    CHECK(address == buffer && bytes == sizeof buffer);
    MPI_Comm_attach_buffer(comm, buffer, sizeof buffer);
    send_through(COMMUNICATOR, session, comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    attach_buffer(1, LARGE);
    send_through(PROCESS, MPI_SESSION_NULL, WORLD);
    detach_buffer();
}
#endif

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    RUN(the_stated_overhead_is_enough);
    RUN(room_is_used_again);
    RUN(room_in_pieces_is_enough);
    RUN(detaching_waits_for_delivery);
    RUN(detaching_returns_what_was_attached);
    RUN(too_little_room_is_an_error);
#if MPI_VERSION >= 5
    RUN(an_automatic_buffer_grows);
    RUN(flushing_empties_the_buffer);
    RUN(a_session_and_a_communicator_have_buffers_of_their_own);
#endif
    return test_finish();
}
