/* Usage: unhelped [stop]
 *
 * The other ranks lock rank 0's window, put, get, add and swap, all at once. With an argument, rank
 * 0 and all of its threads are stopped meanwhile, so only its adapter can serve them. */
#include "mpi/check.h"

#include <signal.h>
#include <unistd.h>

enum { ROUNDS = 20, LONG_BYTES = 100000, MOST_RANKS = 4 };

struct cells {
    long locked, added, swapped;
    int narrow, neighbour;
    double real;
    char data[MOST_RANKS][LONG_BYTES];
};

#define AT(field) offsetof(struct cells, field)

static MPI_Win window;

static void update(void) {
    long seen, guess;
    MPI_Fetch_and_op(&(long){1}, &seen, MPI_LONG, 0, AT(added), MPI_SUM, window);
    MPI_Fetch_and_op(&(int){1}, &(int){0}, MPI_INT, 0, AT(narrow), MPI_SUM, window);
    MPI_Fetch_and_op(&(double){0.5}, &(double){0}, MPI_DOUBLE, 0, AT(real), MPI_SUM, window);
    MPI_Fetch_and_op(NULL, &seen, MPI_LONG, 0, AT(swapped), MPI_NO_OP, window);
    MPI_Win_flush(0, window);
    do {
        long next = (guess = seen) + 1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_LONG, 0, AT(swapped), window);
        MPI_Win_flush(0, window);
    } while (seen != guess);
}

static void move(int round) {
    static char out[LONG_BYTES], back[LONG_BYTES];
    MPI_Aint place = (MPI_Aint)AT(data) + (MPI_Aint)rank * LONG_BYTES;
    MPI_Datatype thirds;
    MPI_Type_vector(3, 100, 200, MPI_BYTE, &thirds);
    MPI_Type_commit(&thirds);
    for (int i = 0; i < LONG_BYTES; i++) out[i] = (char)(i * 7 + round + rank);
    MPI_Put(out, LONG_BYTES, MPI_BYTE, 0, place, LONG_BYTES, MPI_BYTE, window);
    MPI_Win_flush(0, window);
    MPI_Request request;
    MPI_Rget(back, LONG_BYTES, MPI_BYTE, 0, place, LONG_BYTES, MPI_BYTE, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(!memcmp(out, back, LONG_BYTES));
    MPI_Put(out + 1, 1, thirds, 0, place, 1, thirds, window);
    MPI_Win_flush_all(window);
    MPI_Get(back, 1, thirds, 0, place, 1, thirds, window);
    MPI_Type_free(&thirds);
    MPI_Win_flush_local(0, window);
    for (int i = 0; i < 600; i++) CHECK_EQUAL(back[i], out[i + (i % 200 < 100)]);
}

static void visit(int round) {
    long count;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&count, 1, MPI_LONG, 0, AT(locked), 1, MPI_LONG, window);
    MPI_Win_flush(0, window);
    count++;
    MPI_Put(&count, 1, MPI_LONG, 0, AT(locked), 1, MPI_LONG, window);
    MPI_Win_unlock(0, window);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    update();
    move(round);
    MPI_Win_unlock(0, window);
}

int main(int count, char **arguments) {
    (void)arguments;
    test_start();
    CHECK(size <= MOST_RANKS);
    struct cells *cells;
    MPI_Comm origins;
    pid_t target = getpid();
    MPI_Win_allocate(sizeof *cells, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
    *cells = (struct cells){.neighbour = -1};
    MPI_Comm_split(MPI_COMM_WORLD, !rank, 0, &origins);
    MPI_Bcast(&target, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int turn = 1; turn < size; turn++) { /* The first visit fetches the keys. */
        if (rank == turn) visit(0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank) {
        if (count > 1 && rank == 1) CHECK(!usleep(300000) && !kill(target, SIGSTOP));
        MPI_Barrier(origins);
        for (int round = 1; round < ROUNDS; round++) visit(round);
        MPI_Barrier(origins);
        if (rank == 1) kill(target, SIGCONT);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    long total = (long)ROUNDS * (size - 1);
    CHECK(rank ||
          (cells->locked == total && cells->added == total && cells->swapped == total &&
           cells->narrow == total && cells->neighbour == -1 && 2 * cells->real == (double)total));
    MPI_Comm_free(&origins);
    MPI_Win_free(&window);
    return test_finish();
}
