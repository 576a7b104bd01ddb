/* A flood stays with its senders while a rank that could end the receiver's wait is outside MPI,
 * however the receiver waits. */
/* test: ranks=4 abis=standard settings=flow_budget=256k skip=budget */
#include "mpi/levels.h"
#include "mpi/p2p/messages.h"

#include <pthread.h>
#include <unistd.h>

enum { MESSAGES = 2000, BULK = 1, WORD = 2, NAP = 60000 };

static MPI_Comm pair;

static void by_source(void) {
    receive_int(1, WORD);
}

static void by_wildcard(void) {
    receive_int(MPI_ANY_SOURCE, WORD);
}

static void by_probe(void) {
    MPI_Probe(MPI_ANY_SOURCE, WORD, WORLD, MPI_STATUS_IGNORE);
    by_source();
}

static void by_probe_loop(void) {
    while (!is_waiting(MPI_ANY_SOURCE, WORD)) continue;
    by_source();
}

static void by_any_of_two(bool blocking) {
    MPI_Request requests[2];
    int words[2], index, done = false;
    for (int i = 0; i < 2; i++) MPI_Irecv(&words[i], 1, MPI_INT, 1 + i, WORD, WORLD, &requests[i]);
    if (blocking) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    while (!blocking && !done) MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void by_waitany(void) {
    by_any_of_two(true);
}

static void by_testany(void) {
    by_any_of_two(false);
}

static void *receive_word(void *unused) {
    by_wildcard();
    return unused;
}

static void by_another_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, receive_word, NULL);
    pthread_join(thread, NULL);
}

static void in_barrier(void) {
    MPI_Barrier(pair);
}

static void flood_during(void (*wait)(void)) {
    MPI_Barrier(WORLD);
    if (rank == 1) {
        usleep(NAP);
        if (wait == in_barrier)
            in_barrier();
        else
            send_int(0, 0, WORD);
    }
    if (rank == 0) wait();
    for (int source = 2; source < size; source++)
        for (int i = 0; i < MESSAGES; i++) {
            if (rank == 0) CHECK_EQUAL(receive_int(source, BULK), i);
            if (rank != source) continue;
            send_int(i, 0, BULK);
            CHECK_EQUAL(read_level("flow_set_aside"), 0);
        }
}

static void in_every_kind_of_wait(void) {
    void (*const waits[])(void) = {by_source,  by_wildcard, by_probe,   by_probe_loop,
                                   by_waitany, by_testany,  in_barrier, by_another_thread};
    for (int i = 0; i < LENGTH(waits); i++) flood_during(waits[i]);
}

static void in_a_loop_of_gathers(void) {
    int mine[2048] = {0}, *all = test_allocate(size, sizeof mine);
    if (rank == 1) usleep(NAP);
    for (int i = 0; i < MESSAGES / 4; i++) {
        mine[0] = i;
        MPI_Gather(mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, 0, WORLD);
        if (rank == 0) CHECK_EQUAL(all[(size - 1) * 2048], i);
        CHECK_EQUAL(read_level("flow_set_aside"), 0);
    }
    free(all);
}

int main(void) {
    test_start_threads(MPI_THREAD_SERIALIZED);
    MPI_Comm_split(WORLD, rank < 2, rank, &pair);
    RUN(in_every_kind_of_wait);
    RUN(in_a_loop_of_gathers);
    MPI_Session threaded;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &threaded);
    RUN(in_every_kind_of_wait);
    RUN(in_a_loop_of_gathers);
    MPI_Session_finalize(&threaded);
    MPI_Comm_free(&pair);
    return test_finish();
}
