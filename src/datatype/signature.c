/* Reads signatures from the constructors' arguments. */
#include "datatype/signature.h"

#include "base/constants.h"
#include "datatype/contents.h"

static bool is_mixed_struct(const struct datatype *type) {
    return !type->basic && type->contents && type->contents->combiner == SL_COMBINER_STRUCT;
}

size_t signature_length(const struct datatype *type) {
    if (!type->size) return 0;
    if (type->basic == type) return type->family == FAMILY_PAIR ? 2 : 0;
    return is_mixed_struct(type) ? type->contents->type_count : 1;
}

struct member signature_member(const struct datatype *type, size_t index) {
    if (type->basic == type) return (struct member){&predefined_types[type->members[index]], 1};
    if (is_mixed_struct(type))
        return (struct member){type->contents->types[index], type->contents->arguments[1 + index]};
    struct datatype *only = type->basic      ? type->basic
                            : type->contents ? type->contents->types[0]
                                             : DATATYPE(BYTE);
    return (struct member){only, type->size / only->size};
}

static int64_t measure_of(const struct datatype *type, enum measure measure) {
    return measure == MEASURE_BYTES ? type->size : type->elements;
}

int64_t signature_measure(const struct datatype *type, int64_t *amount, enum measure given) {
    enum measure wanted = given == MEASURE_BYTES ? MEASURE_ELEMENTS : MEASURE_BYTES;
    __int128_t result = 0;
    while (type && type->size) {
        result += (__int128_t)(*amount / measure_of(type, given)) * measure_of(type, wanted);
        *amount %= measure_of(type, given);
        const struct datatype *unfinished = NULL;
        for (size_t i = 0; *amount && !unfinished && i < signature_length(type); i++) {
            struct member member = signature_member(type, i);
            if (*amount < member.count * measure_of(member.type, given)) {
                unfinished = member.type;
            } else {
                *amount -= member.count * measure_of(member.type, given);
                result += (__int128_t)member.count * measure_of(member.type, wanted);
            }
        }
        type = unfinished;
    }
    return result > INT64_MAX ? -1 : (int64_t)result;
}
