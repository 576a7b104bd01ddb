/* Contexts in which nothing will be received again: those of freed and revoked communicators. */
#pragma once

#include "base/compiler.h"

/* Drops the context's stored messages, and those that come later. */
void context_retire(uint64_t id);

/* Ids are never used twice, so an unknown one may as well be of a communicator that this process
 * has yet to make. Thousands of the latest are remembered, in constant memory. */
bool context_is_retired(uint64_t id);
