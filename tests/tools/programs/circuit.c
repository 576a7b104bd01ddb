/* Usage: circuit [retry] [forever] LEG...
 *
 * Visits parts of MPI and checks each result, with no allocation of its own, so that any failure
 * of one is the library's. Errors are fatal, unless "retry" has each failed call made again. */
#include "mpi/check.h"

#define WORLD MPI_COMM_WORLD
/* A call that fails for want of memory must leave all as it was. */
#define TRY(call) \
    for (int tries = 0; must_retry(call, #call, tries); tries++) continue

enum { COUNT = 40000, MANY = 70 };

static int given[COUNT], taken[COUNT], next, previous;
static MPI_Errhandler handler;
static char *program;

static bool must_retry(int code, const char *call, int tries) {
    if (code == MPI_SUCCESS) return false;
    check_equal(error_class(code), MPI_ERR_NO_MEM, call, __FILE__, __LINE__);
    check_equal(tries, 0, call, __FILE__, __LINE__);
    return true;
}

static void check_taken(int count, int from) {
    for (int i = 0; i < count; i++) CHECK_EQUAL(taken[i], from + i);
    memset(taken, 0, sizeof taken);
}

static void shift(MPI_Comm comm, int count, MPI_Datatype type) {
    MPI_Request requests[2];
    TRY(MPI_Isend(given, count, type, next, 0, comm, &requests[0]));
    TRY(MPI_Irecv(taken, count, type, previous, 0, comm, &requests[1]));
    TRY(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
}

static void messages(void) {
    MPI_Request requests[MANY];
    MPI_Message message;
    shift(WORLD, COUNT, MPI_INT);
    check_taken(COUNT, previous);
    for (int i = 0; i < MANY; i++)
        TRY(MPI_Send_init(&given[i], 1, MPI_INT, next, i % 10, WORLD, &requests[i]));
    for (int i = 0; i < 12; i++) TRY(MPI_Start(&requests[i]));
    for (int i = 9; i > 1; i--)
        TRY(MPI_Recv(&taken[i], 1, MPI_INT, previous, i, WORLD, MPI_STATUS_IGNORE));
    for (int i = 0; i < 4; i++) {
        TRY(MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE));
        TRY(MPI_Mrecv(&taken[i < 2 ? i : i + 8], 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    }
    check_taken(12, previous);
    TRY(MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < MANY; i++) TRY(MPI_Request_free(&requests[i]));
    TRY(MPI_Barrier(WORLD));
}

static void datatypes(void) {
    MPI_Datatype pair, list, both;
    TRY(MPI_Type_vector(2, 1, 2, MPI_INT, &pair));
    TRY(MPI_Type_indexed(3, ((int[]){1, 1, 2}), ((int[]){1, 3, 4}), MPI_INT, &list));
    TRY(MPI_Type_create_struct(2, ((int[]){1, 1}), ((MPI_Aint[]){0, 0}),
                               ((MPI_Datatype[]){pair, list}), &both));
    TRY(MPI_Type_commit(&both));
    shift(WORLD, 9, both);
    check_taken(9 * 6, previous);
    MPI_Type_free(&pair);
    MPI_Type_free(&list);
    MPI_Type_free(&both);
}

static void collectives(void) {
    MPI_Request request;
    for (int count = 1; count <= COUNT; count *= 200) {
        TRY(MPI_Allreduce(given, taken, count, MPI_INT, MPI_MAX, WORLD));
        check_taken(count, size - 1);
        TRY(MPI_Ireduce(given, taken, count, MPI_INT, MPI_MIN, 0, WORLD, &request));
        TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
        TRY(MPI_Bcast(taken, count, MPI_INT, 0, WORLD));
        check_taken(count, 0);
    }
    TRY(MPI_Allgather(given, 1, MPI_INT, taken, 1, MPI_INT, WORLD));
    check_taken(size, 0);
    TRY(MPI_Alltoall(given, 1, MPI_INT, taken, 1, MPI_INT, WORLD));
    check_taken(size, rank);
}

static void communicators(void) {
    MPI_Comm split, ring, copy;
    MPI_Info info;
    int key, found, *value;
    TRY(MPI_Info_create(&info));
    TRY(MPI_Info_set(info, "mpi_assert_no_any_tag", "true"));
    TRY(MPI_Comm_split(WORLD, 0, rank, &split));
    TRY(MPI_Cart_create(split, 1, &size, (int[]){true}, false, &ring));
    TRY(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL));
    TRY(MPI_Comm_set_attr(ring, key, given));
    TRY(MPI_Comm_dup_with_info(ring, info, &copy));
    TRY(MPI_Comm_get_attr(copy, key, &value, &found));
    CHECK(found && value == given);
    shift(copy, 1, MPI_INT);
    check_taken(1, previous);
    MPI_Comm_free_keyval(&key);
    MPI_Info_free(&info);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&split);
}

static void access_window(MPI_Win window) {
    MPI_Win_set_errhandler(window, handler);
    TRY(MPI_Win_fence(0, window));
    TRY(MPI_Put(given, COUNT, MPI_INT, next, 0, COUNT, MPI_INT, window));
    TRY(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
    TRY(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window));
    TRY(MPI_Get_accumulate(given, 9, MPI_INT, taken, 9, MPI_INT, next, 0, 9, MPI_INT, MPI_SUM,
                           window));
    TRY(MPI_Win_unlock(next, window));
    check_taken(9, rank);
    TRY(MPI_Win_free(&window));
}

static void windows(void) {
    static int cells[COUNT];
    MPI_Win window;
    void *base;
    TRY(MPI_Win_create(cells, sizeof cells, 1, MPI_INFO_NULL, WORLD, &window));
    access_window(window);
    TRY(MPI_Win_allocate(sizeof cells, 1, MPI_INFO_NULL, WORLD, &base, &window));
    access_window(window);
}

static void files(void) {
    MPI_File file;
    MPI_Datatype slot;
    TRY(MPI_File_open(WORLD, "circuit.data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &file));
    TRY(MPI_Type_create_resized(MPI_INT, 0, size * sizeof(int), &slot));
    TRY(MPI_Type_commit(&slot));
    TRY(MPI_File_set_view(file, rank * sizeof(int), MPI_INT, slot, "native", MPI_INFO_NULL));
    TRY(MPI_File_write_at_all(file, 0, given, 999, MPI_INT, MPI_STATUS_IGNORE));
    TRY(MPI_File_read_at_all(file, 0, taken, 999, MPI_INT, MPI_STATUS_IGNORE));
    check_taken(999, rank);
    TRY(MPI_File_close(&file));
    MPI_Type_free(&slot);
}

static void sessions(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    TRY(MPI_Session_init(MPI_INFO_NULL, handler, &session));
    TRY(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    TRY(MPI_Comm_create_from_group(group, "circuit", MPI_INFO_NULL, handler, &comm));
    shift(comm, 1, MPI_INT);
    check_taken(1, previous);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    TRY(MPI_Session_finalize(&session));
}

static void spawn(void) {
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    MPI_Allreduce(given, taken, 9, MPI_INT, MPI_MIN, other);
    check_taken(9, 0);
    MPI_Comm_disconnect(&other);
}

static bool is_given(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0) words++;
    return *words;
}

int main(int count, char **arguments) {
    (void)count;
    static const struct {
        const char *name;
        void (*visit)(void);
    } legs[] = {{"messages", messages},       {"datatypes", datatypes},
                {"collectives", collectives}, {"communicators", communicators},
                {"windows", windows},         {"files", files},
                {"sessions", sessions},       {"spawn", spawn}};
    program = arguments[0];
    test_start();
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    for (int i = 0; i < COUNT; i++) given[i] = rank + i;
    handler = is_given(arguments, "retry") ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL;
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    for (int round = 0; !round || is_given(arguments, "forever"); round++) {
        for (int leg = 0; leg < LENGTH(legs); leg++)
            if (is_given(arguments, legs[leg].name)) legs[leg].visit();
        if (!round && !rank) puts("completed");
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    return test_finish();
}
