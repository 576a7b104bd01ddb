/* Accumulates are exact when they wait for a fence that counts by reduce-scatter. */
/* test: ranks=4 abis=standard */
/* test: settings=osc_pt2pt_eager_send=0,osc_pt2pt_fence_sync_method=reduce_scatter */
#include "random_updates.h"

int main(void) {
    return run_random_updates();
}
