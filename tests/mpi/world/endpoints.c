/* Threads on communicators and windows of their own work side by side, share datatypes and buffers,
 * and move each other's messages along. */
/* test: ranks=1,3 abis=standard settings=flow_budget=1m */
#include "mpi/p2p/messages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* More threads than there are endpoints. */
enum { THREADS = 18, ROUNDS = 12, STRIDED = 3000, LONG = 300000 };

static MPI_Comm comms[THREADS];
static MPI_Datatype shared_type;

static void in_each_thread(void *(*run)(void *)) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, run, &comms[i]));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void exchange_strided(MPI_Comm comm, int seed) {
    int out[2 * STRIDED], in[STRIDED];
    MPI_Datatype own;
    MPI_Request requests[2];
    for (int i = 0; i < STRIDED; i++) out[2 * i] = seed + i;
    MPI_Type_dup(shared_type, &own);
    MPI_Irecv(in, STRIDED, MPI_INT, MPI_ANY_SOURCE, seed, comm, &requests[0]);
    MPI_Issend(out, 1, seed % 2 ? own : shared_type, next_rank(), seed, comm, &requests[1]);
    MPI_Type_free(&own);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < STRIDED; i++) CHECK_EQUAL(in[i], seed + i);
}

/* The request holds the last reference to its communicator. */
static void reduce_on_a_freed_copy(MPI_Comm comm) {
    MPI_Comm copy;
    MPI_Request request;
    int sum = 1;
    MPI_Comm_idup(comm, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy, &request);
    MPI_Comm_free(&copy);
    while (!is_complete(&request)) continue;
    CHECK_EQUAL(sum, size);
}

static void buffer_and_probe(MPI_Comm comm, int seed) {
    MPI_Message message;
    unsigned char *data = make_message(LONG, seed), *room = make_room(LONG);
    MPI_Bsend(data, LONG, MPI_BYTE, next_rank(), 0, comm);
    MPI_Probe(previous_rank(), 0, comm, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous_rank(), 0, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(room, LONG, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    check_message(room, LONG, seed);
    free(data);
    free(room);
}

static void *communicate(void *comm) {
    for (int round = 0; round < ROUNDS; round++) {
        int seed = (int)((MPI_Comm *)comm - comms) * ROUNDS + round, sum = seed;
        exchange_strided(*(MPI_Comm *)comm, seed + 1);
        for (int i = 0; i < 3; i++) MPI_Bcast(&sum, 1, MPI_INT, i % size, *(MPI_Comm *)comm);
        CHECK_EQUAL(sum, seed);
        if (round % 3 == 0) reduce_on_a_freed_copy(*(MPI_Comm *)comm);
        if (round % 6 == 0) buffer_and_probe(*(MPI_Comm *)comm, seed);
    }
    return NULL;
}

static void messages_and_collectives(void) {
    attach_buffer(2 * THREADS, LONG);
    in_each_thread(communicate);
    detach_buffer();
}

static void *accumulate(void *comm) {
    bool allocated = ((MPI_Comm *)comm - comms) % 2;
    int *own = allocated ? NULL : test_allocate(2 * STRIDED, sizeof(int)), ones[STRIDED];
    MPI_Aint bytes = 2 * STRIDED * sizeof(int);
    MPI_Win window;
    if (allocated)
        MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, *(MPI_Comm *)comm, &own, &window);
    else
        MPI_Win_create(own, bytes, sizeof(int), MPI_INFO_NULL, *(MPI_Comm *)comm, &window);
    memset(own, 0, bytes);
    for (int i = 0; i < STRIDED; i++) ones[i] = 1;
    MPI_Barrier(*(MPI_Comm *)comm);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, round % size, 0, window);
        MPI_Accumulate(ones, STRIDED, MPI_INT, round % size, 0, 1, shared_type, MPI_SUM, window);
        MPI_Win_unlock(round % size, window);
    }
    MPI_Barrier(*(MPI_Comm *)comm);
    MPI_Win_fence(0, window);
    for (int i = 0; i < 2 * STRIDED; i++) CHECK_EQUAL(own[i], i % 2 ? 0 : ROUNDS);
    MPI_Win_free(&window);
    if (!allocated) free(own);
    return NULL;
}

static void windows(void) {
    in_each_thread(accumulate);
}

/* Together the floods want more than the budget, so credit has to move between endpoints. */
static void *flood(void *comm) {
    for (int i = 0, value; i < 2000; i++) {
        if (rank == size - 1) MPI_Send(&i, 1, MPI_INT, 0, 0, *(MPI_Comm *)comm);
        if (rank == 0)
            MPI_Recv(&value, 1, MPI_INT, size - 1, 0, *(MPI_Comm *)comm, MPI_STATUS_IGNORE);
        if (rank == 0) CHECK_EQUAL(value, i);
    }
    return NULL;
}

static void floods(void) {
    in_each_thread(flood);
}

/* Rank 0 is asleep on one communicator when the other's receive has to be answered. */
static void a_sleeper_serves_other_communicators(void) {
    MPI_Request request;
    if (size == 1) return;
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, comms[0], &request);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, comms[1], MPI_STATUS_IGNORE);
        CHECK(is_complete(&request));
    } else if (rank == 1) {
        usleep(30000);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, comms[0]);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, comms[1]);
    }
}

static void *wait_for_either(void *comm) {
    int number = (int)((MPI_Comm *)comm - comms), index;
    MPI_Request requests[2];
    if (number == 0) {
        usleep(20000);
        for (int other = 1; other < THREADS; other++)
            MPI_Send(NULL, 0, MPI_INT, rank, other, comms[other % 3]);
    } else if (number % 2) {
        MPI_Probe(MPI_ANY_SOURCE, number, comms[number % 3], MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, rank, number, comms[number % 3], MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(NULL, 0, MPI_INT, rank, THREADS, comms[number % 4], &requests[0]);
        MPI_Irecv(NULL, 0, MPI_INT, rank, number, comms[number % 3], &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, 1);
        MPI_Cancel(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void each_sleeper_is_woken(void) {
    in_each_thread(wait_for_either);
}

static atomic_bool reducing, other_is_done;

/* A user's operation runs under its communicator's lock. */
static void keep_the_lock(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    reducing = true;
    while (!other_is_done) usleep(1000);
}

static void *talk_to_self(void *comm) {
    while (!reducing && !other_is_done) usleep(1000);
    MPI_Barrier(*(MPI_Comm *)comm);
    other_is_done = true;
    return NULL;
}

static void one_communicator_does_not_hold_up_another(void) {
    MPI_Comm alone;
    MPI_Op op;
    pthread_t other;
    int value = 0;
    MPI_Comm_dup(MPI_COMM_SELF, &alone);
    MPI_Op_create(keep_the_lock, true, &op);
    pthread_create(&other, NULL, talk_to_self, &alone);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, WORLD);
    reducing = true;
    pthread_join(other, NULL);
    MPI_Op_free(&op);
    MPI_Comm_free(&alone);
}

static void *call_once(void *unused) {
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    return unused;
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    MPI_Type_vector(STRIDED, 1, 2, MPI_INT, &shared_type);
    MPI_Type_commit(&shared_type);
    RUN(a_sleeper_serves_other_communicators);
    in_each_thread(call_once);
    RUN(a_sleeper_serves_other_communicators);
    RUN(one_communicator_does_not_hold_up_another);
    RUN(messages_and_collectives);
    RUN(windows);
    RUN(floods);
    RUN(each_sleeper_is_woken);
    MPI_Type_free(&shared_type);
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(&comms[i]);
    return test_finish();
}
