/* The large-count sends and receives, and buffers of more than 4 GiB. */
/* test: ranks=2 needs=4.0 skip=budget,tcp,hosts */
#include "counts.h"

#include <sys/mman.h>

#define WORLD MPI_COMM_WORLD

static int other, out[COUNT], in[COUNT];
static MPI_Request sending, receiving;

typedef int blocking_send(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm);
typedef int send_by_request(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm,
                            MPI_Request *);

static void be_ready(void) {
    WIDE(MPI_Irecv_c(in, count, MPI_INT, other, 0, WORLD, &receiving));
    MPI_Barrier(WORLD);
}

static void take_message(void) {
    await(&receiving);
    take_block(in, 10 * other);
}

static void sends_in_every_mode(void) {
    blocking_send *blocking[] = {MPI_Send_c, MPI_Bsend_c, MPI_Ssend_c, MPI_Rsend_c};
    send_by_request *immediate[] = {MPI_Isend_c, MPI_Ibsend_c, MPI_Issend_c, MPI_Irsend_c};
    send_by_request *persistent[] = {MPI_Send_init_c, MPI_Bsend_init_c, MPI_Ssend_init_c,
                                     MPI_Rsend_init_c};
    MPI_Count bytes = FOUR_BILLION + 8, detached;
    void *buffer = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
         *address;
    CHECK(buffer != MAP_FAILED);
    MPI_Buffer_attach_c(buffer, bytes);
    for (int mode = 0; mode < LENGTH(blocking); mode++) {
        be_ready();
        WIDE(blocking[mode](out, count, MPI_INT, other, 0, WORLD));
        take_message();
        be_ready();
        WIDE(immediate[mode](out, count, MPI_INT, other, 0, WORLD, &sending));
        await(&sending);
        take_message();
        be_ready();
        WIDE(persistent[mode](out, count, MPI_INT, other, 0, WORLD, &sending));
        MPI_Start(&sending);
        await(&sending);
        MPI_Request_free(&sending);
        take_message();
    }
    MPI_Buffer_detach_c(&address, &detached);
    CHECK(address == buffer && detached == bytes);
#if MPI_VERSION >= 5
    MPI_Comm_attach_buffer_c(WORLD, buffer, bytes - 1);
    MPI_Comm_detach_buffer_c(WORLD, &address, &detached);
    CHECK(address == buffer && detached == bytes - 1);
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_attach_buffer_c(session, buffer, bytes - 2);
    MPI_Session_detach_buffer_c(session, &address, &detached);
    CHECK(address == buffer && detached == bytes - 2);
    MPI_Session_finalize(&session);
#endif
    munmap(buffer, (size_t)bytes);
}

static void receives_in_every_way(void) {
    MPI_Message message;
    WIDE(MPI_Recv_init_c(in, count, MPI_INT, other, 0, WORLD, &receiving));
    MPI_Start(&receiving);
    MPI_Send(out, COUNT, MPI_INT, other, 0, WORLD);
    take_message();
    MPI_Request_free(&receiving);
    for (int way = 0; way < 3; way++) {
        MPI_Isend(out, COUNT, MPI_INT, other, 0, WORLD, &sending);
        if (way) MPI_Mprobe(other, 0, WORLD, &message, MPI_STATUS_IGNORE);
        if (way == 0) WIDE(MPI_Recv_c(in, count, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE));
        if (way == 1) WIDE(MPI_Mrecv_c(in, count, MPI_INT, &message, MPI_STATUS_IGNORE));
        if (way == 2) WIDE(MPI_Imrecv_c(in, count, MPI_INT, &message, &receiving));
        take_message();
        await(&sending);
    }
}

static void exchanges(void) {
    WIDE(MPI_Sendrecv_c(out, COUNT, MPI_INT, other, 0, in, count, MPI_INT, other, 0, WORLD,
                        MPI_STATUS_IGNORE));
    take_message();
    WIDE(MPI_Isendrecv_c(out, count, MPI_INT, other, 0, in, COUNT, MPI_INT, other, 0, WORLD,
                         &receiving));
    take_message();
    memcpy(in, out, sizeof in);
    WIDE(MPI_Sendrecv_replace_c(in, count, MPI_INT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE));
    take_message();
    memcpy(in, out, sizeof in);
    WIDE(MPI_Isendrecv_replace_c(in, count, MPI_INT, other, 0, other, 0, WORLD, &receiving));
    take_message();
}

#ifdef MPI_ABI_VERSION
static void sends_in_partitions(void) {
    WIDE(MPI_Psend_init_c(out, 1, count, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &sending));
    WIDE(MPI_Precv_init_c(in, 1, count, MPI_INT, other, 0, WORLD, MPI_INFO_NULL, &receiving));
    MPI_Start(&receiving);
    MPI_Start(&sending);
    MPI_Pready(0, sending);
    take_message();
    await(&sending);
    MPI_Request_free(&sending);
    MPI_Request_free(&receiving);
}

static void a_status_counts_elements(void) {
    MPI_Status status = {0};
    MPI_Count elements;
    MPI_Status_set_elements_c(&status, MPI_INT, FOUR_BILLION + 3);
    MPI_Get_elements_c(&status, MPI_INT, &elements);
    CHECK_EQUAL(elements, FOUR_BILLION + 3);
}
#endif

int main(void) {
    start_returning_errors();
    other = !rank;
    for (int i = 0; i < COUNT; i++) out[i] = 10 * rank + i;
    RUN(sends_in_every_mode);
    RUN(receives_in_every_way);
    RUN(exchanges);
#ifdef MPI_ABI_VERSION
    RUN(sends_in_partitions);
    RUN(a_status_counts_elements);
#endif
    return test_finish();
}
