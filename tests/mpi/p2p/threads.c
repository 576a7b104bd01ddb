/* Threads communicate at once, and one that is blocked does not hold up the rest. */
/* test: ranks=1,2 */
#include "messages.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 100, JOBS = 1000, JOB_TAG = 100 };

static MPI_Comm comms[THREADS];
static atomic_int times_taken[JOBS];

static void on_threads(void *(*work)(void *index)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *block_until_signalled(void *unused) {
    await_signal(rank);
    return unused;
}

/* Thread n talks to thread n of the next rank; half of them share a communicator. */
static void *shift_messages(void *index) {
    int thread = (int)(intptr_t)index;
    MPI_Comm comm = thread % 2 ? comms[thread] : WORLD;
    for (int round = 0; round < ROUNDS; round++) {
        int bytes = SOME_SIZES[round % LENGTH(SOME_SIZES)];
        unsigned char *data = make_message(bytes, thread + round), *room = make_room(bytes);
        MPI_Sendrecv(data, bytes, MPI_BYTE, next_rank(), thread, room, bytes, MPI_BYTE,
                     MPI_ANY_SOURCE, thread, comm, MPI_STATUS_IGNORE);
        check_message(room, bytes, thread + round);
        free(data);
        free(room);
    }
    return NULL;
}

static void all_progress_beside_a_blocked_receive(void) {
    pthread_t blocked;
    CHECK(!pthread_create(&blocked, NULL, block_until_signalled, NULL));
    on_threads(shift_messages);
    MPI_Ssend(&rank, 1, MPI_INT, rank, SIGNAL_TAG, WORLD);
    pthread_join(blocked, NULL);
}

/* Thread 0 hands out jobs, and then a negative one to stop each of the others. */
static void *give_or_take_jobs(void *index) {
    for (int job = 0; !index && job < JOBS + THREADS - 1; job++)
        send_int(job < JOBS ? job : -1, next_rank(), JOB_TAG);
    for (int job = 0; index && job >= 0;) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, JOB_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&job, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        if (job >= 0) times_taken[job]++;
    }
    return NULL;
}

static void matched_probes_give_each_message_to_one_thread(void) {
    on_threads(give_or_take_jobs);
    for (int job = 0; job < JOBS; job++) CHECK_EQUAL(times_taken[job], 1);
}

int main(void) {
    test_start_threads(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    RUN(all_progress_beside_a_blocked_receive);
    RUN(matched_probes_give_each_message_to_one_thread);
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(&comms[i]);
    return test_finish();
}
