/* Seeded random numbers for tests (SplitMix64). A run repeats exactly unless the seed is changed.
 */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* The first state: SLUICE_TEST_SEED, or 1. */
static inline uint64_t random_seed(void) {
    const char *text = getenv("SLUICE_TEST_SEED");
    return text ? strtoull(text, NULL, 0) : 1;
}

static inline uint64_t random_next(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* From 0 to limit - 1. */
static inline int random_below(uint64_t *state, int limit) {
    return (int)(random_next(state) % (uint64_t)limit);
}
