/* A datatype's signature, the sequence of its elements' types, read one level at a time. */
#pragma once

#include "datatype/datatype.h"

struct member {
    struct datatype *type;
    int64_t count;
};

/* 0 for a predefined type other than a pair, and for a type with no data. */
size_t signature_length(const struct datatype *type);
struct member signature_member(const struct datatype *type, size_t index);

enum measure { MEASURE_BYTES, MEASURE_ELEMENTS };

/* Takes the longest run of whole basic elements, from the start of an array of the type, that
 * measures at most `*amount`. Gives its other measure, or -1 on overflow, and leaves in `*amount`
 * what was over. */
int64_t signature_measure(const struct datatype *type, int64_t *amount, enum measure given);
