/* Room for the two operands of a user's function, laid out as their datatype says. It takes memory
 * only for the pages that the data lies in, however far apart those are. */
#pragma once

#include "base/bytes.h"
#include "datatype/datatype.h"

struct operands {
    void *in, *inout;
    void *heap;
    struct bytes mappings; /* Of struct block. */
};

/* How many elements to give the function at once, so that its operands stay in the cache. */
int64_t operands_per_call(const struct datatype *type);

/* Ends the job if there is no memory: the other ranks could not be told. */
struct operands operands_make(const struct datatype *type, int64_t count);
void operands_free(struct operands *operands);
