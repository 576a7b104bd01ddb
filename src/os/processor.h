/* Lets one binary use AVX2 where there is some. */
#pragma once

#include "base/compiler.h"

#ifdef __x86_64__
#define WIDE_TARGET __attribute__((target("avx2")))
#else
#define WIDE_TARGET
#endif

/* Whether functions marked WIDE_TARGET may be called. */
extern INTERNAL bool processor_is_wide;

/* Whether memcpy fetches another processor's lines as fast as a loop that prefetches them. Of the
 * EPYCs, those with AVX-512 do. */
extern INTERNAL bool processor_copies_well;
