/* MPI_Pack and its kin. The packed form is the data's bytes in order, with no header. A buffer that
 * is too short gives SL_ERR_TRUNCATE, and nothing moves. */
#pragma once

#include "datatype/datatype.h"

/* `representation` is "external32", or NULL for the native form. */
int pack(const char *representation, const void *from, int64_t count, const struct datatype *type,
         void *packed, int64_t size, int64_t *position);
int unpack(const char *representation, const void *packed, int64_t size, int64_t *position,
           void *to, int64_t count, const struct datatype *type);
int pack_size(const char *representation, int64_t count, const struct datatype *type,
              int64_t *bytes);
