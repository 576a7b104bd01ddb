/* Usage: contract [TRANSPORT [malformed]]
 *
 * Runs contract.h as one of three ranks. With no argument it starts itself under mpirun for shared
 * memory and TCP. Scripts in tools/ do so for the other transports. */
#include "unit/transport/contract.h"

#include "unit/under_mpirun.h"

static const char *const transports[] = {"shm", "tcp"};

static void pass_time(int milliseconds) {
    if (milliseconds) usleep((useconds_t)milliseconds * 1000);
}

int main(int count, char **arguments) {
    if (count == 1) {
        int failures = 0;
        for (size_t i = 0; i < COUNT_OF(transports); i++)
            failures += !passes_under_mpirun("3", transports[i]);
        return failures;
    }
    transport = arguments[1];
    if (count > 2) return join(NULL) || send_malformed();
    return cmocka_run_group_tests(contract_tests, join, leave);
}
