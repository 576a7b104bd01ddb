/* Contexts in which nothing will be received again: those of freed and revoked communicators. */
#pragma once

#include "p2p/context.h"

/* Drops the context's stored messages, and those that come later. Under all locks. */
void context_retire(const struct context *context);

/* Ids are never used twice, so an unknown one may as well be of a communicator that this process
 * has yet to make. Thousands of the latest are remembered, in constant memory. */
bool context_is_retired(uint64_t id);
