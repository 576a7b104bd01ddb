/* A user's operation on datatypes that span far more than their data. */
/* test: ranks=2,3 */
#include "mpi/coll/forms.h"
#include "mpi/flow/memory.h"

#include <sys/mman.h>

enum { ROWS = 24 << 10, ROW = 512, MATRIX_MIB = ROWS * ROW / (1 << 17) };

/* The places of an element's doubles, in bytes. */
static MPI_Aint places[ROWS];
static int place_count;

static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(*type, &lb, &extent);
    for (int element = 0; element < *length; element++)
        for (int i = 0; i < place_count; i++) {
            MPI_Aint place = element * extent + places[i];
            *(double *)((MPI_Aint)inout + place) += *(double *)((MPI_Aint)in + place);
        }
}

/* Reduces and then scans, and frees the type. */
static void check_sums(void *base, int count, MPI_Aint extent, MPI_Datatype type) {
    MPI_Op op;
    MPI_Op_create(add, true, &op);
    MPI_Type_commit(&type);
    for (form = BLOCKING; (int)form < FORMS; form++) {
        int all = count * place_count;
#define AT(i) (*(double *)((MPI_Aint)base + (i) / place_count * extent + places[(i) % place_count]))
        for (int i = 0; i < all; i++) AT(i) = i;
        CALL(Allreduce, Iallreduce, MPI_IN_PLACE, base, count, type, op, MPI_COMM_WORLD);
        if (form == BLOCKING) MPI_Scan(MPI_IN_PLACE, base, count, type, op, MPI_COMM_WORLD);
        for (int i = 0; i < all; i++) CHECK_EQUAL(AT(i), i * size * (form ? 1 : rank + 1));
    }
    MPI_Type_free(&type);
    MPI_Op_free(&op);
}

static void sums_a_column(void) {
    double *matrix = test_allocate(ROWS, sizeof(double[ROW]));
    for (size_t row = 0; row < ROWS; row++) matrix[row * ROW + 1] = -1;
    long before = peak_mib();
    MPI_Datatype type;
    place_count = 1;
    MPI_Type_create_resized(MPI_DOUBLE, 0, sizeof(double[ROW]), &type);
    check_sums(matrix, ROWS, sizeof(double[ROW]), type);
    check_growth_mib(before, MATRIX_MIB / 4);

    /* As one element it touches every page, but both operands lie in the same ones. */
    for (place_count = 0; place_count < ROWS; place_count++)
        places[place_count] = place_count * (MPI_Aint)sizeof(double[ROW]);
    MPI_Type_vector(ROWS, 1, ROW, MPI_DOUBLE, &type);
    check_sums(matrix, 1, 0, type);
    check_growth_mib(before, MATRIX_MIB * 3 / 2);
    for (size_t row = 0; row < ROWS; row++) CHECK(matrix[row * ROW + 1] == -1);
    free(matrix);
}

static void sum_at(double *first, double *second, double *third) {
    MPI_Datatype type;
    place_count = 3;
    MPI_Get_address(first, &places[0]);
    MPI_Get_address(second, &places[1]);
    MPI_Get_address(third, &places[2]);
    MPI_Type_create_hindexed(3, (int[]){1, 1, 1}, places, MPI_DOUBLE, &type);
    check_sums(MPI_BOTTOM, 1, 0, type);
}

static void sums_at_absolute_addresses(void) {
    static double in_data;
    double on_stack, *on_heap = test_allocate(1, sizeof *on_heap);
    sum_at(&on_stack, &in_data, on_heap);
    /* Where a program that is not position-independent has its static data. */
    double *low = mmap((void *)0x600000, sizeof *low, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(low != MAP_FAILED);
    sum_at(&on_stack, low, &in_data);
    munmap(low, sizeof *low);
    free(on_heap);
}

int main(void) {
    test_start();
    RUN(sums_a_column);
    RUN(sums_at_absolute_addresses);
    return test_finish();
}
