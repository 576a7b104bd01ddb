/* See same_bits.h. */
/* test: ranks=3,6,13,7 */
#include "mpi/coll/same_bits.h"

int main(void) {
    test_start();
    RUN(sums_have_the_same_bits);
    return test_finish();
}
