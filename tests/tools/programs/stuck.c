/* Jobs that cannot finish, and some that only look so. The argument names one. Those that are
 * merely slow go on once the file `go` exists. Scripts find lines by the "at:" comments. */
/* test: abis=standard,openmpi */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { LONG = 1 << 20, FLOOD = 5000 };

static int rank, size, data[LONG];

#define WORLD MPI_COMM_WORLD
#define RECEIVE(source, tag) MPI_Recv(data, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE)
#define SEND(dest, tag) MPI_Send(data, 1, MPI_INT, dest, tag, WORLD)

static void await_go(void) {
    while (access("go", F_OK)) usleep(10000); /* at: dawdle */
}

static void sends(void) {
    MPI_Send(data, LONG, MPI_INT, rank ^ 1, 0, WORLD); /* at: sends */
    MPI_Recv(data, LONG, MPI_INT, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void ring(void) {
    RECEIVE((rank + size - 1) % size, 1);
    SEND((rank + 1) % size, 1);
}

static void tag(void) {
    if (rank == 0) RECEIVE(1, 5); /* at: tag */
    if (rank == 1) SEND(0, 6);
    MPI_Barrier(WORLD);
}

static void communicator(void) {
    MPI_Comm halo;
    MPI_Comm_dup(WORLD, &halo);
    MPI_Comm_set_name(halo, "halo\033[2J\xff");
    if (rank == 0) MPI_Probe(1, 5, halo, MPI_STATUS_IGNORE);
    if (rank == 1) SEND(0, 5);
}

static void collective(void) {
    if (rank == 3)
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD); /* at: reduction */
    else
        MPI_Barrier(WORLD); /* at: barrier */
}

static void root(void) {
    MPI_Bcast(data, LONG, MPI_INT, rank == 0, WORLD);
}

static void finalized(void) {
    if (rank == 0) RECEIVE(1, 5); /* at: finalized */
}

static void any(void) {
    MPI_Request requests[2];
    MPI_Recv_init(data, 1, MPI_INT, rank ^ 1, 7, WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Irecv(data + 1, 1, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &(int){0}, MPI_STATUS_IGNORE);
}

static void lock(void) {
    MPI_Win window;
    MPI_Win_create(data, sizeof *data, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_name(window, "table");
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
        MPI_Put(data, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_flush(2, window);
    }
    MPI_Barrier(WORLD);
    if (rank == 1) RECEIVE(0, 0);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
        MPI_Put(data, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_unlock(2, window);
    }
    MPI_Win_free(&window);
}

/* Rank 0 waits for rank 1, and the others for rank 0. */
static void after(void (*dawdle)(void)) {
    if (rank == 0) RECEIVE(1, 5); /* at: patient */
    if (rank == 1) {
        dawdle();
        SEND(0, 5);
    }
    MPI_Barrier(WORLD);
}

static void slow(void) {
    after(await_go);
}

static void probe_until_go(void) {
    while (access("go", F_OK)) MPI_Iprobe(0, 9, WORLD, &(int){0}, MPI_STATUS_IGNORE);
}

static void polling(void) {
    after(probe_until_go);
}

static void spins(void) {
    MPI_Request request;
    if (rank < 2) MPI_Irecv(data, 1, MPI_INT, rank ^ 1, 7, WORLD, &request);
    while (rank == 0 && access("go", F_OK))
        MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE); /* at: spins */
    while (rank == 1 && access("go", F_OK))
        MPI_Iprobe(0, 9, WORLD, &(int){0}, MPI_STATUS_IGNORE); /* at: probes */
    if (rank < 2) SEND(rank ^ 1, 7);
    if (rank < 2) MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void work_between_probes(void) {
    while (access("go", F_OK)) {
        MPI_Iprobe(0, 9, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        for (volatile int i = 0; i < LONG / 2; i++) continue;
    }
}

static void works(void) {
    after(work_between_probes);
}

static void flood(void) {
    if (rank == 1) await_go();
    for (int i = 0; i < FLOOD; i++) {
        if (rank == 0) SEND(1, 3);
        if (rank == 1) RECEIVE(0, 3);
    }
}

static void volley(void) {
    for (int turn = 0; turn < 4; turn++) {
        if (turn % 2 == rank)
            MPI_Send(data, FLOOD, MPI_INT, !rank, 0, WORLD);
        else
            MPI_Recv(data, FLOOD, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void exits(void) {
    if (rank == 1) _exit(0);
    MPI_Barrier(WORLD);
}

static void *send_after_go(void *unused) {
    await_go();
    SEND(0, 5);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    if (rank == 0) {
        pthread_create(&thread, NULL, send_after_go, NULL);
        RECEIVE(0, 5);
        pthread_join(thread, NULL);
    }
    MPI_Barrier(WORLD);
}

#if MPI_VERSION >= 4
static void *open_session(void *late) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    if (late) await_go();
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "late", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    return NULL;
}

static void late_session(void) {
    pthread_t thread;
    if (rank == 1) open_session(NULL), SEND(0, 5);
    if (rank == 1) return;
    pthread_create(&thread, NULL, open_session, data);
    RECEIVE(1, 5);
    pthread_join(thread, NULL);
}
#endif

/* Each thread starts its successor and ends. */
static void *hand_over(void *unused) {
    pthread_t next;
    pthread_detach(pthread_self());
    if (access("go", F_OK))
        pthread_create(&next, NULL, hand_over, NULL);
    else
        SEND(0, 5);
    return unused;
}

static void relay(void) {
    pthread_t first;
    if (rank == 1) pthread_create(&first, NULL, hand_over, NULL);
    RECEIVE(!rank, 5);
    if (rank == 0) SEND(1, 5);
}

static void *park(void *unused) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    while (!unused) pthread_cond_wait(&never, &mutex);
    return unused;
}

static void idle_team(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, park, NULL);
    tag();
}

static void *call_then_park(void *unused) {
    MPI_Iprobe(0, 9, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    return park(unused);
}

static void idle_caller(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, call_then_park, NULL);
    tag();
}

static void server(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm client;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {{"sends", sends},
             {"ring", ring},
             {"tag", tag},
             {"communicator", communicator},
             {"collective", collective},
             {"root", root},
             {"finalized", finalized},
             {"any", any},
             {"lock", lock},
             {"slow", slow},
             {"polling", polling},
             {"spins", spins},
             {"works", works},
             {"flood", flood},
             {"threads", threads},
             {"relay", relay},
             {"idle-team", idle_team},
             {"idle-caller", idle_caller},
#if MPI_VERSION >= 4
             {"late-session", late_session},
#endif
             {"server", server},
             {"volley", volley},
             {"exits", exits}};

/* A second argument asks for MPI_THREAD_MULTIPLE. */
int main(int count, char **arguments) {
    MPI_Init_thread(NULL, NULL, count > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name)) cases[i].run();
    MPI_Finalize();
    return 0;
}
