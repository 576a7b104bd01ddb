/* A datatype reports how it was made, its bounds and its name, and bad arguments are refused. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/check.h"

/* Checks the contents and the extent, and frees the type. */
static void expect(MPI_Datatype type, int combiner, int integer_count, const int *integers,
                   int address_count, const MPI_Aint *addresses, MPI_Aint extent) {
    int counts[3], found_combiner, found_integers[16];
    MPI_Aint found_addresses[4], lb, found_extent;
    MPI_Datatype old;
    MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &found_combiner);
    CHECK_EQUAL(found_combiner, combiner);
    CHECK(counts[0] == integer_count && counts[1] == address_count && counts[2] == 1);
    MPI_Type_get_contents(type, 16, 4, 1, found_integers, found_addresses, &old);
    for (int i = 0; i < integer_count; i++) CHECK_EQUAL(found_integers[i], integers[i]);
    for (int i = 0; i < address_count; i++) CHECK_EQUAL(found_addresses[i], addresses[i]);
    CHECK(old == MPI_INT);
    MPI_Type_get_extent(type, &lb, &found_extent);
    CHECK_EQUAL(found_extent, extent);
    MPI_Type_free(&type);
}

static void reports_each_constructors_arguments(void) {
    const int list[] = {2, 3, 1, 0, 7}, block[] = {2, 3, 0, 7};
    const MPI_Aint bytes[] = {-8, 40};
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    expect(type, MPI_COMBINER_DUP, 0, NULL, 0, NULL, 4);
    MPI_Type_contiguous(2, MPI_INT, &type);
    expect(type, MPI_COMBINER_CONTIGUOUS, 1, list, 0, NULL, 8);
    MPI_Type_vector(2, 3, 1, MPI_INT, &type);
    expect(type, MPI_COMBINER_VECTOR, 3, list, 0, NULL, 16);
    MPI_Type_create_hvector(2, 3, -8, MPI_INT, &type);
    expect(type, MPI_COMBINER_HVECTOR, 2, list, 1, bytes, 20);
    MPI_Type_indexed(2, list + 1, list + 3, MPI_INT, &type);
    expect(type, MPI_COMBINER_INDEXED, 5, list, 0, NULL, 32);
    MPI_Type_create_hindexed(2, list + 1, bytes, MPI_INT, &type);
    expect(type, MPI_COMBINER_HINDEXED, 3, list, 2, bytes, 52);
    MPI_Type_create_indexed_block(2, 3, block + 2, MPI_INT, &type);
    expect(type, MPI_COMBINER_INDEXED_BLOCK, 4, block, 0, NULL, 40);
    MPI_Type_create_hindexed_block(2, 3, bytes, MPI_INT, &type);
    expect(type, MPI_COMBINER_HINDEXED_BLOCK, 2, list, 2, bytes, 60);
    MPI_Type_create_struct(1, list, bytes, (MPI_Datatype[]){MPI_INT}, &type);
    expect(type, MPI_COMBINER_STRUCT, 2, (int[]){1, 2}, 1, bytes, 8);
    MPI_Type_create_resized(MPI_INT, -8, 40, &type);
    expect(type, MPI_COMBINER_RESIZED, 0, NULL, 2, bytes, 40);
    const int part[] = {1, 9, 4, 2, MPI_ORDER_FORTRAN};
    MPI_Type_create_subarray(1, part + 1, part + 2, part + 3, part[4], MPI_INT, &type);
    expect(type, MPI_COMBINER_SUBARRAY, 5, part, 0, NULL, 36);
    const int share[] = {2, 1,          1, 9, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG,
                         2, MPI_ORDER_C};
    MPI_Type_create_darray(2, 1, 1, share + 3, share + 4, share + 5, share + 6, share[7], MPI_INT,
                           &type);
    expect(type, MPI_COMBINER_DARRAY, 8, share, 0, NULL, 36);
}

static void keeps_sizes_past_an_int(void) {
    MPI_Datatype row, square, copy;
    MPI_Count bytes, lb, extent;
    MPI_Aint true_lb, true_extent;
    int small;
    MPI_Type_contiguous(1 << 20, MPI_DOUBLE, &row);
    MPI_Type_vector(1 << 20, 1, -2, row, &square);
    MPI_Type_free(&row);
    MPI_Type_size(square, &small);
    CHECK_EQUAL(small, MPI_UNDEFINED);
    MPI_Type_size_x(square, &bytes);
    CHECK_EQUAL(bytes, 1LL << 43);
    MPI_Type_get_extent_x(square, &lb, &extent);
    CHECK(extent == (1LL << 44) - (1 << 23) && lb + extent == 1 << 23);
    MPI_Type_get_true_extent(square, &true_lb, &true_extent);
    CHECK(true_lb == lb && true_extent == extent);
    MPI_Type_get_true_extent_x(square, &lb, &extent);
    CHECK(true_lb == lb && true_extent == extent);
    MPI_Type_get_contents(square, 3, 0, 1, (int[3]){0}, NULL, &copy);
    MPI_Type_free(&square);
    MPI_Type_size(copy, &small);
    CHECK_EQUAL(small, 1 << 23);
    MPI_Type_free(&copy);
}

static void reports_large_counts_only_to_the_large_form(void) {
#if MPI_VERSION >= 4
    MPI_Datatype type, old;
    MPI_Count counts[4], found[3];
    int combiner, small[3];
    MPI_Type_create_hvector_c(5000000000, 2, 3, MPI_CHAR, &type);
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    CHECK(counts[0] == 0 && counts[1] == 0 && counts[2] == 3 && counts[3] == 1);
    MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, found, &old);
    CHECK(found[0] == 5000000000 && found[1] == 2 && found[2] == 3 && old == MPI_CHAR);
    CHECK_CLASS(MPI_Type_get_envelope(type, &small[0], &small[1], &small[2], &combiner),
                MPI_ERR_TYPE);
    MPI_Type_free(&type);
#endif
}

static void finds_predefined_types_by_their_properties(void) {
    MPI_Datatype type, again;
    int bytes;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK(type == MPI_REAL8);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
    CHECK(type == again);
    double sum = 1;
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
    CHECK(sum == 3);
    CHECK_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    MPI_Type_create_f90_complex(6, 30, &type);
    MPI_Type_size(type, &bytes);
    CHECK_EQUAL(bytes, 8);
    MPI_Type_create_f90_integer(3, &type);
    MPI_Type_size(type, &bytes);
    CHECK_EQUAL(bytes, 2);
#if MPI_VERSION >= 5
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &type);
    CHECK(type == MPI_DATATYPE_NULL);
#endif
}

static void has_a_name(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(MPI_UNSIGNED_LONG, name, &length);
    CHECK(strcmp(name, "MPI_UNSIGNED_LONG") == 0);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    CHECK(strcmp(name, "MPI_DATATYPE_NULL") == 0);
    MPI_Type_get_name(MPI_C_FLOAT_COMPLEX, name, &length);
    CHECK(strcmp(name, "MPI_C_COMPLEX") == 0);
    MPI_Type_set_name(MPI_FLOAT, "single");
    MPI_Type_get_name(MPI_FLOAT, name, &length);
    CHECK(strcmp(name, "single") == 0 && length == 6);
}

static void refuses_bad_arguments(void) {
    MPI_Datatype type = MPI_INT;
    char packed[7];
    int position = 0, numbers[2] = {4, 5};
    CHECK_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_create_subarray(1, numbers, numbers, numbers, MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pack(numbers, 2, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD),
                MPI_ERR_TRUNCATE);
    CHECK_EQUAL(position, 0);
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_CLASS(MPI_Send(numbers, 1, type, rank, 0, MPI_COMM_WORLD), MPI_ERR_TYPE);
    MPI_Type_free(&type);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    RUN(reports_each_constructors_arguments);
    RUN(keeps_sizes_past_an_int);
    RUN(reports_large_counts_only_to_the_large_form);
    RUN(finds_predefined_types_by_their_properties);
    RUN(has_a_name);
    RUN(refuses_bad_arguments);
    return test_finish();
}
