/* Usage: contract [TRANSPORT [malformed]]
 *
 * Runs contract.h as one of three ranks. With no argument it starts itself under mpirun for shared
 * memory and TCP. Scripts in tools/ do so for the other transports. */
#include "unit/transport/contract.h"

#include <libgen.h>
#include <limits.h>
#include <sys/wait.h>

static const char *const transports[] = {"shm", "tcp"};

static void pass_time(int milliseconds) {
    if (milliseconds) usleep((useconds_t)milliseconds * 1000);
}

static bool passes_on(const char *name) {
    char program[PATH_MAX], folder[PATH_MAX], mpirun[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", program)) return false;
    snprintf(mpirun, sizeof mpirun, "%s/../../../bin/mpirun",
             dirname(memcpy(folder, program, sizeof folder)));
    if (fork() == 0) {
        execl(mpirun, mpirun, "-n", "3", "-x", "CMOCKA_TEST_ABORT=1", "--mca", "transports", name,
              program, name, NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    return wait(&status) > 0 && status == 0;
}

int main(int count, char **arguments) {
    if (count == 1) {
        int failures = 0;
        for (size_t i = 0; i < COUNT_OF(transports); i++) failures += !passes_on(transports[i]);
        return failures;
    }
    transport = arguments[1];
    if (count > 2) return join(NULL) || send_malformed();
    return cmocka_run_group_tests(contract_tests, join, leave);
}
