/* Accumulates are exact without the kernel's copy, and with a fence that counts by alltoall. */
/* test: ranks=3 abis=standard */
/* test: settings=single_copy=0,osc_pt2pt_fence_sync_method=alltoall */
#include "random_updates.h"

int main(void) {
    return run_random_updates();
}
