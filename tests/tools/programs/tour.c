/* Visits each part of MPI briefly, for tools that watch a program. It receives into memory that it
 * has not initialised, and frees all that it makes. It needs two ranks or more. */
/* test: abis=standard,openmpi,mpich */
#include "mpi/check.h"

#include <unistd.h>

enum { LONG = 40000 };

static int left, right;

static int *uninitialised(void) {
    int *values = malloc(LONG * sizeof *values);
    CHECK(values != NULL);
    return values;
}

static int *filled(void) {
    int *values = uninitialised();
    for (int i = 0; i < LONG; i++) values[i] = rank + i;
    return values;
}

static void check_and_free(int *values, int count, int stride, int sender) {
    for (int i = 0; i < count; i += stride) CHECK_EQUAL(values[i], sender + i);
    free(values);
}

static void messages(void) {
    int *sent = filled();
    for (int count = 4; count <= LONG; count *= 100) {
        int *got = uninitialised();
        MPI_Status status;
        MPI_Sendrecv(sent, count, MPI_INT, right, 0, got, count, MPI_INT, MPI_ANY_SOURCE, 0,
                     MPI_COMM_WORLD, &status);
        CHECK_EQUAL(status.MPI_SOURCE, left);
        check_and_free(got, count, 1, left);
    }
    int *got = uninitialised();
    MPI_Datatype alternate;
    MPI_Request request;
    MPI_Type_vector(LONG / 2, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    MPI_Issend(sent, 1, alternate, right, 1, MPI_COMM_WORLD, &request);
    MPI_Recv(got, 1, alternate, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&alternate);
    check_and_free(got, LONG, 2, left);
    free(sent);
}

static void collectives(void) {
    MPI_Comm split, ring;
    MPI_Request request;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &split);
    MPI_Cart_create(split, 1, &size, (int[]){1}, 0, &ring);
    int *sent = filled(), *got = uninitialised();
    MPI_Iallreduce(sent, got, LONG, MPI_INT, MPI_MAX, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_free(got, LONG, 1, size - 1);
    MPI_Bcast(sent, LONG, MPI_INT, 1, split);
    check_and_free(sent, LONG, 1, 1);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&split);
}

static void windows(void) {
    int *sent = filled(), *exposed = uninitialised();
    MPI_Win window;
    MPI_Win_create(exposed, LONG * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    /* While a target is outside MPI, the origin would like to write its memory directly. */
    if (rank == 1) usleep(100000);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
    MPI_Put(sent, LONG, MPI_INT, right, 0, LONG, MPI_INT, window);
    MPI_Win_unlock(right, window);
    MPI_Win_free(&window);
    check_and_free(exposed, LONG, 1, left);
    free(sent);
}

static void files(void) {
    int *sent = filled(), *got = uninitialised();
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "tour.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, sent, LONG, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, rank * (MPI_Offset)sizeof(int[LONG]), got, LONG, MPI_INT,
                         MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    check_and_free(got, LONG, 1, rank);
    free(sent);
}

static void errors(void) {
    char text[MPI_MAX_ERROR_STRING];
    int length, class;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_string(MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD), text, &length);
    CHECK(strstr(text, "MPI_ERR_RANK") != NULL);
    MPI_Add_error_class(&class);
    MPI_Add_error_string(class, "the program's own");
}

int main(void) {
    test_start();
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    RUN(messages);
    RUN(collectives);
    RUN(windows);
    RUN(files);
    RUN(errors);
    return test_finish();
}
