/* Writing many small pieces of a local file through a mapping. Unlike rewriting their whole span,
 * that leaves alone what others write in the gaps meanwhile. */
#pragma once

#include "io/file.h"

/* The blocks ascend, count from the view's displacement, and are at most IOV_MAX. False if this way
 * does not pay or has failed: then write them all in the usual way. */
bool mapping_write(const struct file *file, const struct block *blocks, size_t count,
                   const char *data);
