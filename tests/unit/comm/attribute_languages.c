/* An attribute set from one language reads correctly from the other. */
#include "base/constants.h"
#include "comm/attribute.h"
#include "unit/unit.h"

static intptr_t read_as(struct attribute_owner *owner, int key, enum attribute_language language) {
    intptr_t value = 0;
    int found;
    assert_int_equal(attribute_get(&owner->object, key, &value, &found, language), SL_SUCCESS);
    assert_true(found);
    return value;
}

TEST(c_reads_fortran_values_through_a_pointer_that_outlives_the_original) {
    struct attribute_owner first = {.object.kind = OBJECT_COMM}, copy = first;
    struct keyval_callbacks callbacks = {.call_copy = keyval_copy_as_is};
    int narrow, wide;
    keyval_create(OBJECT_COMM, &callbacks, &narrow);
    keyval_create(OBJECT_COMM, &callbacks, &wide);
    attribute_set(&first.object, narrow, -5, ATTRIBUTE_FORTRAN_INTEGER);
    attribute_set(&first.object, wide, (intptr_t)1 << 40, ATTRIBUTE_FORTRAN_ADDRESS);
    assert_int_equal(attribute_copy_all(&first.object, &copy.object), SL_SUCCESS);
    attribute_delete_all(&first.object);

    assert_int_equal(*(int *)read_as(&copy, narrow, ATTRIBUTE_C), -5);
    assert_int_equal(read_as(&copy, narrow, ATTRIBUTE_FORTRAN_ADDRESS), -5);
    assert_int_equal(*(intptr_t *)read_as(&copy, wide, ATTRIBUTE_C), (intptr_t)1 << 40);
    assert_int_equal(read_as(&copy, SL_TAG_UB, ATTRIBUTE_FORTRAN_INTEGER), INT32_MAX);
    attribute_delete_all(&copy.object);
    keyval_free(OBJECT_COMM, &narrow);
    keyval_free(OBJECT_COMM, &wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_reads_fortran_values_through_a_pointer_that_outlives_the_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
