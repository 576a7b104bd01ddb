/* Sessions work without MPI_Init, one after another, and on both sides of the world model. */
/* test: ranks=1,4 needs=4.0 */
#include "mpi/comm/communicators.h"
#include "mpi/info.h"

#include <unistd.h>

static void join_halves(MPI_Group world) {
    MPI_Group halves[2];
    MPI_Comm inter;
    for (int parity = 0; parity < 2; parity++)
        MPI_Group_range_incl(world, 1, (int[][3]){{parity, size - 1, 2}}, &halves[parity]);
    int other = !(rank % 2);
    MPI_Intercomm_create_from_groups(halves[!other], 0, halves[other], 0, "halves", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
    check_members_and_free(inter, other, 2, count_with_parity(other));
    MPI_Group_free(&halves[0]);
    MPI_Group_free(&halves[1]);
}

enum { LONG_COUNT = 200000 };
static int left_behind[LONG_COUNT];

/* Rank 0 frees an active send, and rank 1 takes the message late. */
static void leave_a_send_behind(MPI_Comm comm) {
    MPI_Request request;
    left_behind[LONG_COUNT - 1] = rank ? 0 : 7;
    if (rank == 0 && size > 1) {
        MPI_Isend(left_behind, LONG_COUNT, MPI_INT, 1, 0, comm, &request);
        MPI_Request_free(&request);
    } else if (rank == 1) {
        usleep(20000);
        MPI_Recv(left_behind, LONG_COUNT, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(left_behind[LONG_COUNT - 1], 7);
    }
}

static void use_a_session(void) {
    MPI_Session session;
    MPI_Group world;
    MPI_Comm comm;
    char name[4];
    int room = sizeof name;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &room, name);
    CHECK(room == sizeof "mpi://WORLD" && !strcmp(name, "mpi"));
    CHECK_CLASS(MPI_Group_from_session_pset(session, "mpi://MOON", &world), MPI_ERR_ARG);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    CHECK_CLASS(MPI_Group_incl(world, 1, &(int){-5}, &(MPI_Group){MPI_GROUP_NULL}), MPI_ERR_RANK);
    MPI_Group_rank(world, &rank);
    MPI_Group_size(world, &size);
    MPI_Comm_create_from_group(world, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    check_members_and_free(comm, 0, 1, size);
    if (size > 1) join_halves(world);
    MPI_Comm_create_from_group(world, "again", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    leave_a_send_behind(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&world);
    CHECK_EQUAL(MPI_Session_finalize(&session), MPI_SUCCESS);
    left_behind[LONG_COUNT - 1] = -1;
}

static void describes_itself_and_its_process_sets(void) {
    MPI_Session session;
    MPI_Info info = info_with("thread_level", "MPI_THREAD_SERIALIZED");
    int sets;
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    check_info_and_free(info, "thread_level", "MPI_THREAD_SERIALIZED");
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    CHECK_EQUAL(sets, 2);
    MPI_Session_get_pset_info(session, "mpi://SELF", &info);
    check_info_and_free(info, "mpi_size", "1");
    MPI_Session_finalize(&session);
}

static MPI_Session blamed;
static int handled;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void note_error(MPI_Session *session, int *code, ...) {
    blamed = *session;
    handled = *code;
}

static void calls_its_own_handler(void) {
    MPI_Session session;
    MPI_Errhandler made, found;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_create_errhandler(note_error, &made);
    MPI_Session_set_errhandler(session, made);
    MPI_Session_get_errhandler(session, &found);
    CHECK(found == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&found);
    MPI_Session_call_errhandler(session, MPI_ERR_SPAWN);
    CHECK(blamed == session && handled == MPI_ERR_SPAWN);
    MPI_Session_finalize(&session);
}

int main(void) {
    use_a_session();
    use_a_session();
    describes_itself_and_its_process_sets();
    calls_its_own_handler();
    int initialized;
    MPI_Initialized(&initialized);
    CHECK(!initialized);
    test_start();
    RUN(use_a_session);
    leave_a_send_behind(MPI_COMM_WORLD);
    MPI_Request standing; /* Nothing matches it, and finalising must not wait for it. */
    MPI_Recv_init(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &standing);
    MPI_Start(&standing);
    int status = test_finish();
    left_behind[LONG_COUNT - 1] = -1;
    use_a_session();
    return status;
}
