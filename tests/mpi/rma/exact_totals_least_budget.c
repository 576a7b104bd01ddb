/* Accumulates are exact with one order in flight, and a fence that counts by allreduce. */
/* test: ranks=3 abis=standard */
/* test: settings=rma_budget=1,osc_pt2pt_fence_sync_method=allreduce */
#include "random_updates.h"

int main(void) {
    return run_random_updates();
}
