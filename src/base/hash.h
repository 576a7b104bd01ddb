/* Fibonacci hashing, for tables whose size is a power of two. */
#pragma once

#include <stdint.h>

/* The top `bits` bits, from 1 to 64, of the key times 2^64 over the golden ratio. */
static inline uint64_t hash_bits(uint64_t key, int bits) {
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}
