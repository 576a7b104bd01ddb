/* Counts the processors that this process may use. */
#include "boot/processors.h"
#include "boot/method.h"
#include "os/cgroup.h"

#include <sched.h>

int boot_usable_processors(void) {
    cpu_set_t allowed[PROCESSOR_SETS];
    if (sched_getaffinity(0, sizeof allowed, allowed)) return 1;
    return (int)cgroup_allows(CGROUP_PROCESSORS, CPU_COUNT_S(sizeof allowed, allowed));
}
