/* The constructors that select part of a multidimensional array. */
#include "base/error.h"
#include "datatype/construct.h"
#include "datatype/contents.h"

#include <inttypes.h>

static int check_array(int dimensions, const int64_t *sizes) {
    if (dimensions < 1)
        return FAIL(SL_ERR_ARG, "the array has %d dimensions, but needs at least 1", dimensions);
    for (int i = 0; i < dimensions; i++)
        if (sizes[i] < 0)
            return FAIL(SL_ERR_ARG, "dimension %d has size %" PRId64 ", but it must be at least 0",
                        i, sizes[i]);
    return SL_SUCCESS;
}

/* The dimension that varies `step`-th fastest in memory. */
static int dimension_at(int step, int dimensions, int order) {
    return order == SL_ORDER_FORTRAN ? step : dimensions - 1 - step;
}

int type_create_subarray(int dimensions, const int64_t *sizes, const int64_t *subsizes,
                         const int64_t *starts, int order, struct datatype *old,
                         struct datatype **type, bool large) {
    int error = check_array(dimensions, sizes);
    if (error) return error;
    for (int i = 0; i < dimensions; i++)
        if (subsizes[i] < 0 || starts[i] < 0 || subsizes[i] > sizes[i] - starts[i])
            return FAIL(SL_ERR_ARG,
                        "in dimension %d, %" PRId64 " elements starting at %" PRId64
                        " do not lie within the array's %" PRId64,
                        i, subsizes[i], starts[i], sizes[i]);

    size_t count = (size_t)dimensions;
    struct contents *contents =
        contents_create(SL_COMBINER_SUBARRAY, large, 3 * count + 2, &old, 1);
    contents_add_ints(contents, &dimensions, 1);
    contents_add(contents, sizes, count, large);
    contents_add(contents, subsizes, count, large);
    contents_add(contents, starts, count, large);
    contents_add_ints(contents, &order, 1);

    struct shape shape = shape_of(old, 1);
    int64_t stride = old->extent;
    for (int step = 0; step < dimensions; step++) {
        int i = dimension_at(step, dimensions, order);
        shape_repeat(&shape, subsizes[i], stride);
        shape_shift(&shape, shape_multiply(&shape, starts[i], stride));
        stride = shape_multiply(&shape, stride, sizes[i]);
    }
    shape_resize(&shape, 0, stride);
    return datatype_create(shape, contents, type);
}

static int check_distribution(int dimension, int64_t size, int distribution, int argument,
                              bool is_default, int processes) {
    if (processes < 1)
        return FAIL(SL_ERR_ARG, "dimension %d has %d processes, but needs at least 1", dimension,
                    processes);
    if (distribution == SL_DISTRIBUTE_NONE) {
        if (processes == 1) return SL_SUCCESS;
        return FAIL(SL_ERR_ARG, "dimension %d is not distributed, so needs 1 process and not %d",
                    dimension, processes);
    }
    if (is_default) return SL_SUCCESS;
    if (argument < 1)
        return FAIL(SL_ERR_ARG, "dimension %d has block size %d, but it must be at least 1",
                    dimension, argument);
    if (distribution == SL_DISTRIBUTE_BLOCK && (int64_t)argument * processes < size)
        return FAIL(SL_ERR_ARG,
                    "in dimension %d, %d blocks of %d do not cover %" PRId64 " elements", dimension,
                    processes, argument, size);
    return SL_SUCCESS;
}

/* Every distribution is cyclic with some block size. */
static int64_t block_size(int64_t size, int distribution, int argument, bool is_default,
                          int processes) {
    if (distribution != SL_DISTRIBUTE_NONE && !is_default) return argument;
    return distribution == SL_DISTRIBUTE_CYCLIC || !size ? 1 : (size - 1) / processes + 1;
}

/* Deals `size` copies of `element` to the processes in blocks, and keeps those of one. */
static struct shape deal(struct shape element, int64_t stride, int64_t size, int64_t block,
                         int processes, int coordinate) {
    int64_t all_blocks = size / block;
    int64_t my_blocks = all_blocks / processes + (coordinate < all_blocks % processes);
    struct shape whole = element, partial = element;
    partial.layout = layout_share(&element.layout);

    int64_t block_bytes = shape_multiply(&whole, block, stride);
    shape_repeat(&whole, my_blocks ? block : 0, stride);
    shape_repeat(&whole, my_blocks, shape_multiply(&whole, block_bytes, processes));
    int64_t first = shape_multiply(&whole, block_bytes, coordinate);
    shape_repeat(&partial, coordinate == all_blocks % processes ? size % block : 0, stride);
    int64_t last = shape_multiply(&partial, block_bytes, all_blocks);

    struct shape_list list = {0};
    shape_list_add(&list, whole, first);
    shape_list_add(&list, partial, last);
    return shape_list_finish(&list);
}

/* The process grid is in row-major order, whatever the array's. */
static int coordinate_of(int rank, int dimension, int dimensions, const int *processes) {
    for (int i = dimensions - 1; i > dimension; i--) rank /= processes[i];
    return rank % processes[dimension];
}

int type_create_darray(int size, int rank, int dimensions, const int64_t *sizes,
                       const int *distributions, const int *arguments, const int *processes,
                       int order, struct datatype *old, struct datatype **type, bool large,
                       int default_argument) {
    int error = check_array(dimensions, sizes);
    int64_t grid = 1;
    for (int i = 0; !error && i < dimensions; i++) {
        error = check_distribution(i, sizes[i], distributions[i], arguments[i],
                                   arguments[i] == default_argument, processes[i]);
        if (grid <= INT_MAX) grid *= processes[i];
    }
    if (error) return error;
    if (grid != size)
        return FAIL(SL_ERR_ARG, "the process grid has %" PRId64 " places for %d processes", grid,
                    size);
    if (rank < 0 || rank >= size)
        return FAIL(SL_ERR_RANK, "the rank is %d, but must be from 0 to %d", rank, size - 1);

    size_t count = (size_t)dimensions;
    struct contents *contents = contents_create(SL_COMBINER_DARRAY, large, 4 * count + 4, &old, 1);
    if (contents) contents->default_argument = default_argument;
    contents_add_ints(contents, (int[]){size, rank, dimensions}, 3);
    contents_add(contents, sizes, count, large);
    contents_add_ints(contents, distributions, count);
    contents_add_ints(contents, arguments, count);
    contents_add_ints(contents, processes, count);
    contents_add_ints(contents, &order, 1);

    struct shape shape = shape_of(old, 1);
    int64_t stride = old->extent;
    for (int step = 0; step < dimensions; step++) {
        int i = dimension_at(step, dimensions, order);
        int64_t block = block_size(sizes[i], distributions[i], arguments[i],
                                   arguments[i] == default_argument, processes[i]);
        shape = deal(shape, stride, sizes[i], block, processes[i],
                     coordinate_of(rank, i, dimensions, processes));
        stride = shape_multiply(&shape, stride, sizes[i]);
    }
    shape_resize(&shape, 0, stride);
    return datatype_create(shape, contents, type);
}
