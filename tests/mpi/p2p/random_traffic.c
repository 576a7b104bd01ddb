/* See random_traffic.h. */
/* test: ranks=2,5 */
#include "random_traffic.h"

enum { ROUNDS = 20, LARGEST = 1 << 17 };

int main(void) {
    test_start();
    traffic_open(random_seed());
    for (int round = 0; round < ROUNDS; round++) traffic_round(MESSAGES_MAX, LARGEST, NULL);
    traffic_close();
    return test_finish();
}
