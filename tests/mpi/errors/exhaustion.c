/* When objects fill memory, the error says which have piled up, and freeing them is a cure. */
/* test: ranks=1 abis=standard */
#include "mpi/check.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ROOM = 16 << 20, MOST = 1 << 20, SKIPPED = 77 };

static void limit_memory(void) {
    char text[128];
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fgets(text, sizeof text, sizes) && !fclose(sizes));
    rlim_t limit = strtoul(text, NULL, 10) * (rlim_t)getpagesize() + ROOM;
    CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){limit, RLIM_INFINITY}));
}

static void check_blames(int code, int made, const char *what) {
    char text[MPI_MAX_ERROR_STRING];
    CHECK(made > 1000);
    CHECK_CLASS(code, MPI_ERR_NO_MEM);
    MPI_Error_string(code, text, &(int){0});
    CHECK(strstr(text, what));
}

static void communicators_pile_up(void) {
    static MPI_Comm comms[MOST];
    int made = 0, code = MPI_SUCCESS;
    limit_memory();
    while (made < MOST && !(code = MPI_Comm_dup(MPI_COMM_WORLD, &comms[made]))) made++;
    check_blames(code, made, "communicators");
    while (made--) MPI_Comm_free(&comms[made]);
}

static void requests_pile_up(void) {
    static MPI_Request requests[MOST];
    int made = 0, code = MPI_SUCCESS;
    limit_memory();
    while (made < MOST &&
           !(code = MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[made])))
        made++;
    check_blames(code, made, "requests");
    for (int i = 0; i < made; i++) MPI_Cancel(&requests[i]);
    CHECK_CLASS(MPI_Waitall(made, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, requests), MPI_SUCCESS);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

int main(void) {
    if (dlsym(RTLD_DEFAULT, "__asan_init")) return SKIPPED; /* It ignores the limit. */
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    RUN(communicators_pile_up);
    RUN(requests_pile_up);
    return test_finish();
}
