/* MPI_Dims_create: the factors with the least difference between largest and smallest, found by a
 * pruned search over divisors. Among equals, the one whose smaller factors are greatest. */
#include "base/error.h"
#include "world/topology.h"

#include <limits.h>

/* An int has at most 1600 divisors and 30 prime factors, so any further dimension is 1. */
enum { MAX_DIVISORS = 1600, MAX_FACTORS = 31 };

struct search {
    int divisors[MAX_DIVISORS], divisor_count; /* Rising. */
    int count;
    int trial[MAX_FACTORS], best[MAX_FACTORS]; /* Falling. */
    int best_spread;
};

static void list_divisors(struct search *search, int number) {
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0) search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* base ** exponent, or some value above INT_MAX. */
static int64_t power(int64_t base, int exponent) {
    int64_t result = 1;
    while (exponent-- && result <= INT_MAX) result *= base;
    return result;
}

static bool trial_is_better(const struct search *search) {
    int last = search->count - 1, spread = search->trial[0] - search->trial[last];
    if (spread != search->best_spread) return spread < search->best_spread;
    while (last && search->trial[last] == search->best[last]) last--;
    return search->trial[last] > search->best[last];
}

/* Tries every way to make `rest` of the factors from `place` on. */
static void extend(struct search *search, int place, int rest) {
    int left = search->count - place;
    if (!left) {
        if (!trial_is_better(search)) return;
        search->best_spread = search->trial[0] - search->trial[place - 1];
        memcpy(search->best, search->trial, sizeof search->best);
        return;
    }
    for (int i = 0; i < search->divisor_count; i++) {
        int factor = search->divisors[i];
        if (factor > rest || (place && factor > search->trial[place - 1])) return;
        if (rest % factor || power(factor, left) < rest) continue;
        search->trial[place] = factor;
        /* To do as well, every later factor must be at least this. */
        int64_t least = (int64_t)search->trial[0] - search->best_spread;
        if (least > 1 && power(least, left - 1) > rest / factor) return;
        extend(search, place + 1, rest / factor);
    }
}

int dims_create(int nodes, int dimensions, int *sizes) {
    if (dimensions < 0)
        return FAIL(SL_ERR_DIMS, "ndims is %d; it must not be negative", dimensions);
    if (nodes < 1) return FAIL(SL_ERR_ARG, "nnodes is %d; it must be at least 1", nodes);
    int rest = nodes, open = 0;
    for (int i = 0; i < dimensions; i++) {
        if (sizes[i] < 0)
            return FAIL(SL_ERR_DIMS, "dims[%d] is %d; it must not be negative", i, sizes[i]);
        if (sizes[i] && rest % sizes[i])
            return FAIL(SL_ERR_DIMS, "the product of the given dims does not divide nnodes, %d",
                        nodes);
        if (sizes[i])
            rest /= sizes[i];
        else
            open++;
    }
    if (!open && rest > 1)
        return FAIL(SL_ERR_DIMS, "the dims are all given and make %d nodes, not %d", nodes / rest,
                    nodes);
    if (!open) return SL_SUCCESS;

    struct search search = {.count = open < MAX_FACTORS ? open : MAX_FACTORS,
                            .best_spread = INT_MAX};
    list_divisors(&search, rest);
    extend(&search, 0, rest);
    for (int i = 0, next = 0; i < dimensions; i++)
        if (!sizes[i]) sizes[i] = next < search.count ? search.best[next++] : 1;
    return SL_SUCCESS;
}
