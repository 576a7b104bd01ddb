/* Answers questions about a datatype. */
#include "datatype/query.h"

#include "base/error.h"
#include "datatype/contents.h"
#include "datatype/signature.h"

#include <inttypes.h>

int type_get_envelope(const struct datatype *type, int64_t *integers, int64_t *addresses,
                      int64_t *large_counts, int64_t *datatypes, int *combiner) {
    static const struct contents named = {.combiner = SL_COMBINER_NAMED};
    const struct contents *contents = type->contents ? type->contents : &named;
    if (contents->large && !large_counts)
        return FAIL(SL_ERR_TYPE, "the datatype came from a large-count constructor, so decode it "
                                 "with MPI_Type_get_envelope_c and MPI_Type_get_contents_c");
    int64_t wide = (int64_t)(contents->wide_end - contents->wide_begin);
    *integers = (int64_t)contents->argument_count - wide;
    *addresses = contents->large ? 0 : wide;
    if (large_counts) *large_counts = contents->large ? wide : 0;
    *datatypes = (int64_t)contents->type_count;
    *combiner = contents->combiner;
    return SL_SUCCESS;
}

static int check_room(const char *what, int64_t room, int64_t needed) {
    if (!needed || room >= needed) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "there is room for %" PRId64 " %s, but the datatype has %" PRId64, room,
                what, needed);
}

int type_get_contents(const struct datatype *type, int64_t max_integers, int64_t max_addresses,
                      int64_t max_large_counts, int64_t max_datatypes, int *integers,
                      int64_t *addresses, int64_t *large_counts, struct datatype **datatypes) {
    const struct contents *contents = type->contents;
    if (!contents)
        return FAIL(SL_ERR_TYPE, "%s is predefined and has no contents", datatype_name(type));
    int64_t integer_count, address_count, large_count = 0, type_count;
    int combiner;
    int error =
        type_get_envelope(type, &integer_count, &address_count,
                          max_large_counts < 0 ? NULL : &large_count, &type_count, &combiner);
    if (!error) error = check_room("integers", max_integers, integer_count);
    if (!error) error = check_room("addresses", max_addresses, address_count);
    if (!error) error = check_room("large counts", max_large_counts, large_count);
    if (!error) error = check_room("datatypes", max_datatypes, type_count);
    if (error) return error;

    int64_t *wide = contents->large ? large_counts : addresses;
    for (size_t i = 0; i < contents->argument_count; i++) {
        if (i >= contents->wide_begin && i < contents->wide_end)
            *wide++ = contents->arguments[i];
        else
            *integers++ = (int)contents->arguments[i];
    }
    return datatypes_hand_out(contents->types, contents->type_count, datatypes);
}

int64_t datatype_count_in(const struct datatype *type, size_t bytes) {
    if (!type->size) return bytes ? SL_UNDEFINED : 0;
    return bytes % (size_t)type->size ? SL_UNDEFINED : (int64_t)(bytes / (size_t)type->size);
}

int64_t datatype_elements_in(const struct datatype *type, size_t bytes) {
    int64_t rest = (int64_t)bytes;
    int64_t elements = signature_measure(type, &rest, MEASURE_BYTES);
    return rest ? SL_UNDEFINED : elements;
}

int datatype_bytes_of_elements(const struct datatype *type, int64_t elements, size_t *bytes) {
    int64_t rest = elements;
    int64_t total = rest < 0 ? -1 : signature_measure(type, &rest, MEASURE_ELEMENTS);
    if (total < 0)
        return FAIL(SL_ERR_COUNT, "%" PRId64 " elements do not make from 0 to 2^63 - 1 bytes",
                    elements);
    *bytes = (size_t)total;
    return SL_SUCCESS;
}
