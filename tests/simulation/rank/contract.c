/* The transports' contract, on the simulated transport. */
#include "unit/transport/contract.h"

#include "boot/protocol.h"
#include "simulation/world.h"

static void pass_time(int milliseconds) {
    world.last_progress = world.now;
    if (milliseconds) fibre_sleep((int64_t)milliseconds * MILLISECOND);
}

void *contract_main(void *unused) {
    unsetenv(JOINED_VARIABLE); /* The ranks share one environment. */
    transport = "simulated";
    assert_int_equal(join(NULL), 0);
    if (world.sends_malformed) send_malformed();
    for (size_t i = 0; i < COUNT_OF(contract_tests); i++) contract_tests[i].test_func(NULL);
    leave(NULL);
    return unused;
}
