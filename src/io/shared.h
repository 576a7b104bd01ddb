/* The shared file pointer. Rank 0 keeps it in memory and answers for it even while it computes, so
 * there is no second file to leave behind and no need for the file system's locks. */
#pragma once

#include "io/file.h"

/* At rank 0, before any other rank may ask. The second may be called on any rank, at any time. */
void shared_pointer_serve(struct file *file);
void shared_pointer_withdraw(struct file *file);

/* Moves the pointer on by `etypes`, and returns where it was. */
int64_t shared_pointer_advance(struct file *file, int64_t etypes);

/* Collective, once all ranks are known to have finished with the pointer: rank 0's value counts. */
int shared_pointer_replace(struct file *file, int64_t position, int64_t *former);

/* Collective: moves the pointer past all ranks' shares, and gives this rank's, in rank order. */
int shared_pointer_divide(struct file *file, int64_t etypes, int64_t *offset);
