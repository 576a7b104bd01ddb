/* What a target checks before it trusts an operation. A failure ends the job, as the origin has
 * checked the same. */
#pragma once

#include "rma/access.h"

/* What the packet alone shows: its codes, and the lengths that go with them. */
void operation_check_form(const struct link *from, const struct operation *operation,
                          size_t payload);

/* Gives the part of the window that the operation names, for so many bytes. Only the owner of a
 * dynamic window knows its memory, so there the answer may be false, with what is `outside`. */
bool operation_locate(const struct member *member, const struct operation *operation, size_t bytes,
                      struct buffer *place, struct block *outside);
