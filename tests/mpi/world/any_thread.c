/* Sessions and info objects may be made in any thread, whatever level the program has asked for.
 * A process notices its second thread only once, so even and odd ranks meet it at different times.
 */
/* test: ranks=2 needs=4.0 */
#include "mpi/info.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 300 };

static void *use_sessions(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Session session;
        MPI_Info info = info_with("thread_level", "MPI_THREAD_FUNNELED");
        CHECK_EQUAL(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
        check_info_and_free(info, "thread_level", "MPI_THREAD_FUNNELED");
        MPI_Session_finalize(&session);
    }
    return unused;
}

static void on_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, use_sessions, NULL));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* The main thread is inside a call that cannot return before this one has done. */
static void *release_the_main_thread(void *unused) {
    MPI_Session session;
    MPI_Info info = info_with("thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    on_threads();
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Session_finalize(&session);
    return unused;
}

int main(void) {
    const char *place = getenv("PMI_RANK");
    if (place && strtol(place, NULL, 10) % 2) on_threads();
    test_start_threads(MPI_THREAD_FUNNELED);
    pthread_t other;
    int heard = -1;
    CHECK(!pthread_create(&other, NULL, release_the_main_thread, NULL));
    MPI_Recv(&heard, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    pthread_join(other, NULL);
    CHECK_EQUAL(heard, rank);
    return test_finish();
}
