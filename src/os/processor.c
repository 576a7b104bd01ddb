#include "os/processor.h"

bool processor_is_wide, processor_copies_well;

#if defined(__x86_64__) && __GLIBC_PREREQ(2, 33)
#include <sys/platform/x86.h>

/* The loader has asked the processor already. Asking again traps to the hypervisor (start/64). */
__attribute__((constructor)) static void probe_processor(void) {
    processor_is_wide = CPU_FEATURE_ACTIVE(AVX2);
    processor_copies_well = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(FSRM);
}
#elif defined(__x86_64__)
#include <cpuid.h>

/* An older loader keeps the answers to itself. */
__attribute__((constructor)) static void probe_processor(void) {
    enum { EXTENDED_FEATURES = 7, FSRM = 1 << 4 };
    unsigned unused, features = 0;
    __builtin_cpu_init();
    __get_cpuid_count(EXTENDED_FEATURES, 0, &unused, &unused, &unused, &features);
    processor_is_wide = __builtin_cpu_supports("avx2");
    processor_copies_well = __builtin_cpu_supports("avx512f") && features & FSRM;
}
#endif
