#include "abi/datatypes.h"

#include "abi/scratch.h"
#include "comm/attribute.h"
#include "datatype/construct.h"
#include "datatype/query.h"

int abi_type_dup(struct datatype *old, struct datatype **type) {
    int error = type_dup(old, type);
    if (error) return error;
    error = attribute_copy_all(&old->object, &(*type)->object);
    if (error) abi_type_free(*type);
    return error;
}

int abi_type_free(struct datatype *type) {
    int error = type->permanent ? SL_SUCCESS : attribute_delete_all(&type->object);
    return error ? error : type_free(type);
}

/* Both array constructors end their integers with the order. A distributed array's distributions
 * come before its arguments and its process counts, one of each for a dimension. */
static void translate_integers(int combiner, int *integers, int64_t count) {
    if (combiner != SL_COMBINER_SUBARRAY && combiner != SL_COMBINER_DARRAY) return;
    int *order = &integers[count - 1];
    *order = order_out(*order);
    if (combiner == SL_COMBINER_SUBARRAY) return;
    int dimensions = integers[2], *distributions = order - 3 * dimensions;
    for (int i = 0; i < dimensions; i++) distributions[i] = distribution_out(distributions[i]);
}

int abi_type_get_contents(const struct datatype *type, int64_t max_integers, int64_t max_addresses,
                          int64_t max_large_counts, int64_t max_datatypes, int *integers,
                          int64_t *addresses, int64_t *large_counts, MPI_Datatype *handles,
                          bool large) {
    int64_t integer_count, address_count, large_count, type_count;
    int combiner;
    int error = type_get_envelope(type, &integer_count, &address_count, &large_count, &type_count,
                                  &combiner);
    if (error) return error;
    struct scratch scratch;
    scratch_init(&scratch);
    struct datatype **types = scratch_take(&scratch, type_count, sizeof *types);
    if (!types) return SL_ERR_NO_MEM;
    error = type_get_contents(type, max_integers, max_addresses, large ? max_large_counts : -1,
                              max_datatypes, integers, addresses, large_counts, types);
    if (!error) {
        translate_integers(combiner, integers, integer_count);
        for (int64_t i = 0; i < type_count; i++) handles[i] = datatype_out(types[i]);
    }
    scratch_release(&scratch);
    return error;
}

int64_t abi_aint_add(int64_t base, int64_t displacement) {
    return (int64_t)((uint64_t)base + (uint64_t)displacement);
}

int64_t abi_aint_diff(int64_t first, int64_t second) {
    return (int64_t)((uint64_t)first - (uint64_t)second);
}
