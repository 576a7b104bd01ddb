/* Finding a predefined type by its properties: Fortran's kinds, sizes, and pairs. */
#include "base/error.h"
#include "datatype/construct.h"
#include "datatype/contents.h"

#include <float.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* In the order in which gfortran's SELECTED_REAL_KIND and SELECTED_INT_KIND try them. */
static const struct {
    int precision, range;
    enum predefined_slot real, complex;
} real_kinds[] = {
    {FLT_DIG, -FLT_MIN_10_EXP, SLOT_REAL4, SLOT_COMPLEX8},
    {DBL_DIG, -DBL_MIN_10_EXP, SLOT_REAL8, SLOT_COMPLEX16},
    {LDBL_DIG, -LDBL_MIN_10_EXP, SLOT_LONG_DOUBLE, SLOT_C_LONG_DOUBLE_COMPLEX},
    {33, 4931, SLOT_REAL16, SLOT_COMPLEX32},
};

static const struct {
    int range;
    enum predefined_slot integer;
} integer_kinds[] = {
    {2, SLOT_INTEGER1},  {4, SLOT_INTEGER2},   {9, SLOT_INTEGER4},
    {18, SLOT_INTEGER8}, {38, SLOT_INTEGER16},
};

static void *kind_types; /* A search tree, by contents. */

static int compare(const void *left, const void *right) {
    const struct contents *a = ((const struct datatype *)left)->contents,
                          *b = ((const struct datatype *)right)->contents;
    if (a->combiner != b->combiner) return a->combiner - b->combiner;
    return memcmp(a->arguments, b->arguments, a->argument_count * sizeof *a->arguments);
}

static void release(void *type) {
    object_release(type);
}

static int kind_type(int combiner, const int *arguments, size_t count, enum predefined_slot slot,
                     struct datatype **type) {
    struct contents *contents = contents_create(combiner, false, count, NULL, 0);
    if (!contents) return SL_ERR_NO_MEM;
    contents_add_ints(contents, arguments, count);
    struct datatype *basic = &predefined_types[slot], *made;
    int error = datatype_create_of_basic(shape_of(basic, 1), basic, contents, &made);
    if (error) return error;
    made->permanent = true;
    struct datatype **first = tsearch(made, &kind_types, compare);
    if (!first || *first != made) release(made);
    if (!first) return FAIL(SL_ERR_NO_MEM, "out of memory for the types of Fortran kinds");
    *type = *first;
    return SL_SUCCESS;
}

int type_create_f90_float(int combiner, int precision, int range, struct datatype **type) {
    if (precision == SL_UNDEFINED && range == SL_UNDEFINED)
        return FAIL(SL_ERR_ARG, "the precision and the range may not both be MPI_UNDEFINED");
    for (size_t i = 0; i < COUNT_OF(real_kinds); i++)
        if (precision <= real_kinds[i].precision && range <= real_kinds[i].range)
            return kind_type(combiner, (int[]){precision, range}, 2,
                             combiner == SL_COMBINER_F90_REAL ? real_kinds[i].real
                                                              : real_kinds[i].complex,
                             type);
    return FAIL(SL_ERR_ARG, "no kind has precision %d and range %d; the limits are 33 and 4931",
                precision, range);
}

int type_create_f90_integer(int range, struct datatype **type) {
    for (size_t i = 0; i < COUNT_OF(integer_kinds); i++)
        if (range <= integer_kinds[i].range)
            return kind_type(SL_COMBINER_F90_INTEGER, &range, 1, integer_kinds[i].integer, type);
    return FAIL(SL_ERR_ARG, "no integer kind has range %d; the limit is 38", range);
}

int type_match_size(int type_class, int size, struct datatype **type) {
    enum type_family family = type_class == SL_TYPECLASS_INTEGER ? FAMILY_FORTRAN_INTEGER
                              : type_class == SL_TYPECLASS_REAL  ? FAMILY_REAL
                                                                 : FAMILY_COMPLEX;
    for (*type = DATATYPE(LOGICAL1); *type <= DATATYPE(COMPLEX32); ++*type)
        if ((*type)->family == family && (*type)->size == size) return SL_SUCCESS;
    *type = NULL;
    return FAIL(SL_ERR_ARG, "no predefined type of this class has a size of %d bytes", size);
}

int type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair) {
    for (*pair = predefined_types; *pair < predefined_types + PREDEFINED_SLOTS; ++*pair)
        if ((*pair)->format != FORMAT_NONE && value == &predefined_types[(*pair)->members[0]] &&
            index == &predefined_types[(*pair)->members[1]])
            return SL_SUCCESS;
    *pair = NULL;
    return SL_SUCCESS;
}

void datatypes_finalize(void) {
    tdestroy(kind_types, release);
    kind_types = NULL;
    for (size_t slot = 0; slot < PREDEFINED_SLOTS; slot++) {
        free(predefined_types[slot].name);
        predefined_types[slot].name = NULL;
    }
}
