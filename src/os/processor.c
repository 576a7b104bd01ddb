#include "os/processor.h"

bool processor_is_wide, processor_copies_well;

#ifdef __x86_64__
#include <sys/platform/x86.h>

/* The loader has asked the processor already. Asking again traps to the hypervisor (start/64). */
__attribute__((constructor)) static void probe_processor(void) {
    processor_is_wide = CPU_FEATURE_ACTIVE(AVX2);
    processor_copies_well = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(FSRM);
}
#endif
