/* Reductions give the right values, and the same bits however the data is cut or aligned. */
#include "datatype/op.h"

#include "base/error.h"
#include "datatype/construct.h"
#include "unit/unit.h"

#include <math.h>
#include <string.h>

enum { BYTES = 1536, GAP = -7 };

static void fill(unsigned char *bytes, uint64_t *seed) {
    /* Runs of ones make NaNs with differing payloads, and runs of zeros make false values. */
    for (size_t i = 0; i < BYTES; i += sizeof(uint64_t)) {
        uint64_t word = random_next(seed), kind = word % 4;
        word = kind == 0 ? 0 : kind == 1 ? word | 0x7ff000007f800000 : word;
        memcpy(bytes + i, &word, sizeof word);
    }
}

static void check_cuts_agree(const struct reducer *reducer, uint64_t *seed) {
    unsigned char left[BYTES + 8], right[BYTES + 8], whole[BYTES], single[BYTES];
    size_t bytes = BYTES - BYTES % reducer->unit, shift = (size_t)random_below(seed, 8);
    fill(left, seed);
    fill(right, seed);
    memcpy(whole, right, BYTES);
    memcpy(single, right, BYTES);
    reducer_combine_packed(reducer, left, whole, whole, bytes);
    memmove(left + shift, left, BYTES);
    for (size_t at = 0; at < bytes; at += reducer->unit)
        reducer_combine_packed(reducer, left + shift + at, right + at, single + at, reducer->unit);
    /* Six bytes of a long double are padding. */
    for (size_t i = 0; i < bytes; i++)
        if (whole[i] != single[i] && (reducer->type->format != FORMAT_EXTENDED || i % 16 < 10))
            fail_msg("%s on %s: byte %zu", op_name(reducer->op), datatype_name(reducer->type), i);
}

TEST(bits_depend_on_neither_length_nor_alignment) {
    uint64_t seed = random_seed();
    int checked = 0;
    for (uintptr_t code = OP_NULL; code < OP_CODES_END; code++)
        for (size_t slot = 1; op_predefined(code) && slot < PREDEFINED_SLOTS; slot++) {
            struct reducer reducer;
            if (reducer_init_accumulate(&reducer, op_predefined(code), &predefined_types[slot]))
                continue;
            check_cuts_agree(&reducer, &seed);
            checked++;
        }
    assert_true(checked > 500);
}

#define EXPECT(op, name, type, left, right, result)                         \
    do {                                                                    \
        type in = (left), inout = (right);                                  \
        assert_false(reduce_local(&in, &inout, 1, DATATYPE(name), OP(op))); \
        assert_true(inout == (type)(result));                               \
    } while (0)

TEST(computes_each_operation) {
    EXPECT(SUM, INT, int, INT_MAX, 1, INT_MIN);
    EXPECT(SUM, LONG_DOUBLE, long double, 1, 0x1p-60L, 1 + 0x1p-60L);
    EXPECT(SUM, C_FLOAT_COMPLEX, float _Complex, __builtin_complex(1.F, 2.F), 3,
           __builtin_complex(4.F, 2.F));
    EXPECT(PROD, DOUBLE_COMPLEX, double _Complex, __builtin_complex(1., 2.),
           __builtin_complex(3., 4.), __builtin_complex(-5., 10.));
    EXPECT(PROD, UNSIGNED_SHORT, unsigned short, 65535, 65535, 1);
    EXPECT(PROD, INTEGER16, __int128_t, INT64_MIN, 4, (__int128_t)INT64_MIN * 4);
    EXPECT(MIN, SIGNED_CHAR, signed char, -1, 1, -1);
    EXPECT(MIN, UNSIGNED_CHAR, unsigned char, 255, 1, 1);
    EXPECT(MAX, UINT64_T, uint64_t, UINT64_MAX, 1, UINT64_MAX);
    EXPECT(MAX, DOUBLE, double, -INFINITY, -2, -2);
    EXPECT(BAND, BYTE, unsigned char, 12, 10, 8);
    EXPECT(BOR, LONG, long, 12, 10, 14);
    EXPECT(BXOR, AINT, int64_t, 12, 10, 6);
    EXPECT(LAND, INT, int, 2, 4, 1);
    EXPECT(LOR, C_BOOL, bool, false, true, true);
    EXPECT(LXOR, SHORT, short, 2, 4, 0);
}

TEST(computes_what_only_other_libraries_allow) {
    EXPECT(SUM, BYTE, unsigned char, 200, 100, 44);
    EXPECT(MAX, BYTE, unsigned char, 200, 100, 200);
    EXPECT(MAX, CHARACTER, unsigned char, 200, 100, 200);
    EXPECT(BOR, LOGICAL1, int8_t, 0, 1, 1);
    EXPECT(LOR, INTEGER, int, 0, 5, 1);
    EXPECT(LAND, DOUBLE, double, 2.5, 0.5, 1);
    EXPECT(LOR, REAL, float, 0, -0.F, 0);
    EXPECT(LXOR, LONG_DOUBLE, long double, 0.5, 0, 1);
}

TEST(locations_prefer_the_lower_index_on_a_tie) {
    struct {
        short value;
        int index;
    } in[] = {{1, 5}, {2, 5}, {3, 5}, {3, 9}}, low[] = {{2, 7}, {1, 7}, {3, 7}, {3, 7}}, high[4];
    memcpy(high, low, sizeof low);
    assert_false(reduce_local(in, low, 4, DATATYPE(SHORT_INT), OP(MINLOC)));
    assert_false(reduce_local(in, high, 4, DATATYPE(SHORT_INT), OP(MAXLOC)));
    for (int i = 0; i < 4; i++) {
        assert_int_equal(low[i].index, i % 2 ? 7 : 5);
        assert_int_equal(high[i].index, i % 3 ? 5 : 7);
    }
}

TEST(refuses_an_operation_that_does_not_suit_the_type) {
    struct reducer reducer;
    assert_int_equal(reducer_init(&reducer, OP(BAND), DATATYPE(DOUBLE)), SL_ERR_OP);
    assert_string_equal(
        error_detail(),
        "MPI_BAND is not defined on MPI_DOUBLE; it applies to integer types and MPI_BYTE");
    assert_int_equal(reducer_init(&reducer, OP(MAX), DATATYPE(COMPLEX)), SL_ERR_OP);
    assert_int_equal(reducer_init(&reducer, OP(SUM), DATATYPE(2INT)), SL_ERR_OP);
    assert_int_equal(reducer_init(&reducer, OP(MINLOC), DATATYPE(INT)), SL_ERR_OP);
    assert_int_equal(reducer_init(&reducer, OP(REPLACE), DATATYPE(INT)), SL_ERR_OP);
}

/* Over every other int. */
static void subtract(const struct op *op, const void *in, void *inout, int64_t count,
                     struct datatype *type) {
    assert_true(!op->commutative && type->extent == 2 * sizeof(int));
    for (int64_t i = 0; i < 2 * count; i += 2)
        ((int *)inout)[i] = ((const int *)in)[i] - ((int *)inout)[i];
}

static void check_forms(struct op *op, int expected) {
    enum { COUNT = 1500 };
    struct datatype *spaced;
    struct reducer reducer;
    assert_false(type_create_resized(DATATYPE(INT), 0, 2 * sizeof(int), &spaced, false));
    assert_false(reducer_init(&reducer, op, spaced));
    for (int form = 0; form < 4; form++) {
        int arrays[3][2 * COUNT], *out = arrays[form < 3 ? form : 1], step = form < 3 ? 1 : 2;
        for (int i = 0; i < 2 * COUNT; i++)
            for (int which = 0; which < 3; which++)
                arrays[which][i] = i % step ? GAP : 9 - 5 * which;
        if (step == 2)
            assert_false(reduce_local(arrays[0], out, COUNT, spaced, op));
        else
            reducer_combine_packed(&reducer, arrays[0], arrays[1], out, COUNT * sizeof(int));
        for (int i = 0; i < step * COUNT; i++) assert_int_equal(out[i], i % step ? GAP : expected);
    }
    type_free(spaced);
}

TEST(combines_into_either_operand_or_a_third_array) {
    struct op *op;
    assert_false(op_create(subtract, NULL, false, false, &op));
    check_forms(op, 9 - 4);
    check_forms(OP(SUM), 9 + 4);
    assert_false(op_free(op));
}

TEST(accumulates_a_fragment_into_a_strided_array) {
    int target[6] = {1, GAP, 2, GAP, 3, GAP};
    struct datatype *strided;
    struct reducer reducer;
    assert_false(type_create_vector(SL_COMBINER_VECTOR, 3, 1, 2, DATATYPE(INT), &strided, false));
    assert_false(reducer_init_accumulate(&reducer, OP(SUM), strided));
    reducer_accumulate(&reducer, (int[]){10, 20}, target, sizeof(int), 2 * sizeof(int));
    assert_false(reducer_init_accumulate(&reducer, OP(REPLACE), strided));
    reducer_accumulate(&reducer, (int[]){5}, target, 0, sizeof(int));
    assert_memory_equal(target, ((int[]){5, GAP, 12, GAP, 23, GAP}), sizeof target);
    type_free(strided);
}

static int64_t counted;

static void count_elements(const struct op *op, const void *in, void *inout, int64_t count,
                           struct datatype *type) {
    assert_true(op->large || count <= INT_MAX);
    assert_int_equal((uintptr_t)in, 1 + counted * type->extent);
    assert_int_equal((uintptr_t)inout, 2 + counted * type->extent);
    counted += count;
}

TEST(splits_a_count_that_an_int_function_cannot_take) {
    struct op *op;
    assert_false(op_create(count_elements, NULL, true, false, &op));
    assert_false(reduce_local((void *)1, (void *)2, 5000000000, DATATYPE(SHORT), op));
    assert_int_equal(counted, 5000000000);
    assert_false(op_free(op));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bits_depend_on_neither_length_nor_alignment),
        cmocka_unit_test(computes_each_operation),
        cmocka_unit_test(computes_what_only_other_libraries_allow),
        cmocka_unit_test(locations_prefer_the_lower_index_on_a_tie),
        cmocka_unit_test(refuses_an_operation_that_does_not_suit_the_type),
        cmocka_unit_test(combines_into_either_operand_or_a_third_array),
        cmocka_unit_test(accumulates_a_fragment_into_a_strided_array),
        cmocka_unit_test(splits_a_count_that_an_int_function_cannot_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
