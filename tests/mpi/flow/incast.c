/* All ranks send to one, under an eager limit that covers every message. It holds few of the
 * 112 MiB in flight. */
/* test: ranks=16 abis=standard settings=btl_openib_eager_limit=655360,flow_budget=4m */
#include "memory.h"

enum { ROUNDS = 30, BYTES = 256 * 1024 };

int main(void) {
    test_start();
    long before = peak_mib();
    for (int round = 0; round < ROUNDS; round++) {
        if (rank != 0) send_message(BYTES, rank * round, 0, round);
        for (int source = 1; source < size && rank == 0; source++)
            receive_message(BYTES, source * round, source, round);
    }
    check_growth_mib(before, 32);
    return test_finish();
}
