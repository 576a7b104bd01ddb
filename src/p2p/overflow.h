/* Accounts for the copies of sends that have been set aside. Unless `flow_overflow_limit` is set,
 * a host's ranks draw on one share of the memory that they may use. */
#pragma once

#include "base/compiler.h"

/* This rank's, in bytes. */
extern INTERNAL _Atomic size_t overflow_bytes;
uint64_t overflow_in_use(void);

/* False, with a warning the first time, if that would pass the limit. */
bool overflow_take(size_t bytes, int receiver);
void overflow_give_back(size_t bytes);
