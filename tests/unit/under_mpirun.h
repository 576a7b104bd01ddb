/* For a unit test that needs several ranks. */
#pragma once

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs this program again on one transport, whose name is its argument. */
static inline bool passes_under_mpirun(const char *ranks, const char *transport) {
    char program[PATH_MAX], folder[PATH_MAX], mpirun[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", program)) return false;
    snprintf(mpirun, sizeof mpirun, "%s/../../../bin/mpirun",
             dirname(memcpy(folder, program, sizeof folder)));
    if (fork() == 0) {
        execl(mpirun, mpirun, "-n", ranks, "-x", "CMOCKA_TEST_ABORT=1", "--mca", "transports",
              transport, program, transport, NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    return wait(&status) > 0 && status == 0;
}
