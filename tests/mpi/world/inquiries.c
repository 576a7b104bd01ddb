/* What the library says about itself, its clock and the process. */
/* test: ranks=2 */
#include "mpi/info.h"

#include <pthread.h>
#include <unistd.h>

static void names_its_versions(void) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int major, minor, length;
    MPI_Get_version(&major, &minor);
    CHECK(100 * major + minor >= 100 * MPI_VERSION + MPI_SUBVERSION);
    MPI_Get_library_version(text, &length);
    CHECK(length == (int)strlen(text) && strstr(text, "Sluice"));
#if defined(OPEN_MPI)
    CHECK(strstr(text, "Open MPI v4.1.") == text);
#elif defined(MPICH)
    CHECK(strstr(text, "MPICH Version:\t5.0.2\n") == text);
#endif
}

static void the_clock_counts_seconds(void) {
    double start = MPI_Wtime();
    usleep(2000);
    double passed = MPI_Wtime() - start;
    CHECK(passed >= 0.002 && passed < 1000);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void *ask_if_main(void *answer) {
    MPI_Is_thread_main(answer);
    return NULL;
}

static void only_the_thread_that_started_it_is_main(void) {
    int here, there;
    pthread_t thread;
    ask_if_main(&here);
    CHECK(!pthread_create(&thread, NULL, ask_if_main, &there));
    pthread_join(thread, NULL);
    CHECK(here && !there);
}

static void profiling_levels_need_no_profiler(void) {
    CHECK_EQUAL(MPI_Pcontrol(2, "any", 3.0), MPI_SUCCESS);
}

#if MPI_VERSION >= 5
static void describes_a_command_line(void) {
    MPI_Info info;
    MPI_Info_create_env(3, (char *[]){"solve", "-n", "7", NULL}, &info);
    check_info_and_free(info, "argv", "-n 7");
}

static void fortrans_types_are_fixed(void) {
    int yes = 7, no = 7, known;
    MPI_Info info;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &known);
    CHECK(known && yes == 1 && no == 0);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(sizeof yes, &no, &yes), MPI_ERR_ABI);
    MPI_Abi_get_fortran_info(&info);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    check_info_and_free(info, "mpi_double_precision_size", "8");
}
#endif

static void clocks_that_start_apart_are_not_called_global(void) {
    int *global, found;
    if (rank == 0) the_clock_counts_seconds();
    MPI_Barrier(MPI_COMM_WORLD);
    double sent = MPI_Wtime();
    MPI_Bcast(&sent, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, &global, &found);
    CHECK(found && (!*global || MPI_Wtime() >= sent));
}

int main(void) {
    names_its_versions();
    test_start_threads(MPI_THREAD_MULTIPLE);
    RUN(clocks_that_start_apart_are_not_called_global);
    RUN(the_clock_counts_seconds);
    RUN(only_the_thread_that_started_it_is_main);
    RUN(profiling_levels_need_no_profiler);
#if MPI_VERSION >= 5
    RUN(describes_a_command_line);
    RUN(fortrans_types_are_fixed);
#endif
    return test_finish();
}
