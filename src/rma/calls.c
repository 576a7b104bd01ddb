/* The one-sided calls. On contiguous memory that is mapped here, each is a check and a copy. Any
 * other case, and any mistake, goes to access.c. */
#include "base/copy.h"
#include "boot/boot.h"
#include "rma/access.h"

static COLD bool any_on_device(const struct member *member, const void *const own[3]) {
    return member->exposure->on_device || gpu_ask(own[0]) || gpu_ask(own[1]) || gpu_ask(own[2]);
}

/* NULL unless the short cut applies. The three pointers are the origin's buffers, or NULL. */
static ALWAYS_INLINE char *mapped_place(const struct window *window, int rank, int64_t displacement,
                                        int64_t count, const struct datatype *type, size_t *bytes,
                                        const void *origin, const void *result,
                                        const void *compare) {
    struct member *member = (unsigned)rank < (unsigned)window->size ? window->members[rank] : NULL;
    size_t start;
    if (UNLIKELY(
            !member || !member->mapped || !(member->access || window->fence_used) ||
            !epoch_reached(member) || !type->dense || type->true_lb || job.keeps_ledger ||
            __builtin_mul_overflow((size_t)displacement, (size_t)member->exposure->unit, &start) ||
            __builtin_mul_overflow((size_t)count, (size_t)type->size, bytes) ||
            start > (size_t)member->exposure->size ||
            *bytes > (size_t)member->exposure->size - start))
        return NULL;
    if (UNLIKELY(gpus.possible) && any_on_device(member, (const void *[]){origin, result, compare}))
        return NULL;
    return member->mapped + start;
}

/* A rank may put to its own window from within it. */
static ALWAYS_INLINE void copy(void *to, const void *from, size_t bytes, bool may_overlap) {
    if (bytes <= COPY_SHORT_MAX && !may_overlap)
        copy_short(to, from, bytes);
    else if (bytes)
        memmove(to, from, bytes);
}

ALWAYS_INLINE int win_put(const void *origin, int64_t count, struct datatype *type, int rank,
                          int64_t displacement, int64_t target_count, struct datatype *target_type,
                          struct window *window, struct request **request) {
    size_t bytes = 0;
    char *place =
        type == target_type && count == target_count && !request
            ? mapped_place(window, rank, displacement, count, type, &bytes, origin, NULL, NULL)
            : NULL;
    if (UNLIKELY(!place))
        return access_put(origin, count, type, rank, displacement, target_count, target_type,
                          window, request);
    window->stored = true;
    copy(place, origin, bytes, rank == window->rank);
    return SL_SUCCESS;
}

ALWAYS_INLINE int win_get(void *origin, int64_t count, struct datatype *type, int rank,
                          int64_t displacement, int64_t target_count, struct datatype *target_type,
                          struct window *window, struct request **request) {
    size_t bytes = 0;
    char *place =
        type == target_type && count == target_count && !request
            ? mapped_place(window, rank, displacement, count, type, &bytes, origin, NULL, NULL)
            : NULL;
    if (UNLIKELY(!place))
        return access_get(origin, count, type, rank, displacement, target_count, target_type,
                          window, request);
    copy(origin, place, bytes, rank == window->rank);
    return SL_SUCCESS;
}

static NOINLINE bool learn_reducer(struct window *window, struct op *op, struct datatype *type) {
    struct reducer reducer;
    if (!type->permanent || reducer_init_accumulate(&reducer, op, type)) return false;
    window->last_reducer = reducer;
    return true;
}

/* False unless the short cut applies. `origin` may be `result`, which may be NULL. */
static ALWAYS_INLINE bool update_mapped(const void *origin, void *result, int64_t count,
                                        struct datatype *type, int rank, int64_t displacement,
                                        struct op *op, struct window *window) {
    enum { LONGEST_FETCHED = 1 << 10 };
    size_t bytes = 0;
    char old[LONGEST_FETCHED], *place = mapped_place(window, rank, displacement, count, type,
                                                     &bytes, origin, result, NULL);
    if (UNLIKELY(!place || bytes > (result ? LONGEST_FETCHED : UPDATE_STEP)) ||
        (UNLIKELY(window->last_reducer.op != op || window->last_reducer.type != type) &&
         !learn_reducer(window, op, type)))
        return false;
    struct control *control = window->members[rank]->control;
    if (UNLIKELY(!control_try_update(control))) return false;
    if (result) copy(old, place, bytes, false);
    if (op != OP(NO_OP)) window->last_reducer.kernel(origin, place, place, bytes);
    control_end_update(control);
    window->stored = true;
    if (result) copy(result, old, bytes, false);
    return true;
}

ALWAYS_INLINE int win_get_accumulate(const void *origin, int64_t count, struct datatype *type,
                                     void *result, int64_t result_count,
                                     struct datatype *result_type, int rank, int64_t displacement,
                                     int64_t target_count, struct datatype *target_type,
                                     struct op *op, struct window *window,
                                     struct request **request) {
    bool alike = (op == OP(NO_OP) || (type == target_type && count == target_count)) &&
                 (!result_type || (result_type == target_type && result_count == target_count));
    if (LIKELY(alike && target_count && !request &&
               update_mapped(origin, result, target_count, target_type, rank, displacement, op,
                             window)))
        return SL_SUCCESS;
    return access_accumulate(origin, count, type, result, result_count, result_type, rank,
                             displacement, target_count, target_type, op, window, request);
}

ALWAYS_INLINE int win_accumulate(const void *origin, int64_t count, struct datatype *type, int rank,
                                 int64_t displacement, int64_t target_count,
                                 struct datatype *target_type, struct op *op, struct window *window,
                                 struct request **request) {
    if (op == OP(NO_OP)) return FAIL(SL_ERR_OP, "MPI_NO_OP is allowed only in calls that fetch");
    return win_get_accumulate(origin, count, type, NULL, 0, NULL, rank, displacement, target_count,
                              target_type, op, window, request);
}

static ALWAYS_INLINE int check_element(const char *name, const void *address,
                                       const struct datatype *type) {
    if (UNLIKELY(!type->permanent || !type->size))
        return FAIL(SL_ERR_TYPE, "the datatype must be a predefined one");
    return LIKELY(address) ? SL_SUCCESS : FAIL(SL_ERR_BUFFER, "%s is a null pointer", name);
}

int win_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                     int64_t displacement, struct op *op, struct window *window) {
    if (rank == SL_PROC_NULL) return SL_SUCCESS;
    int error = check_element("result_addr", result, type);
    if (!error && op != OP(NO_OP)) error = check_element("origin_addr", origin, type);
    return error ? error
                 : win_get_accumulate(origin, 1, type, result, 1, type, rank, displacement, 1, type,
                                      op, window, NULL);
}

ALWAYS_INLINE int win_compare_and_swap(const void *origin, const void *compare, void *result,
                                       struct datatype *type, int rank, int64_t displacement,
                                       struct window *window) {
    if (rank == SL_PROC_NULL) return SL_SUCCESS;
    int error = check_element("origin_addr", origin, type);
    if (!error) error = check_element("compare_addr", compare, type);
    if (!error) error = check_element("result_addr", result, type);
    if (error) return error;
    enum type_family family = type->basic->family;
    if (family == FAMILY_REAL || family == FAMILY_COMPLEX || family == FAMILY_PAIR)
        return FAIL(SL_ERR_TYPE, "the datatype is %s; it must be an integer, logical or byte type",
                    datatype_name(type));
    size_t bytes = 0;
    uint64_t old = 0, expected = 0;
    char *place =
        mapped_place(window, rank, displacement, 1, type, &bytes, origin, result, compare);
    if (UNLIKELY(!place || bytes > sizeof old ||
                 !control_try_update(window->members[rank]->control)))
        return access_swap(origin, compare, result, type, rank, displacement, window);
    copy_short((char *)&expected, compare, bytes);
    copy_short((char *)&old, place, bytes);
    if (old == expected) copy_short(place, origin, bytes);
    control_end_update(window->members[rank]->control);
    window->stored = true;
    copy_short(result, (char *)&old, bytes);
    return SL_SUCCESS;
}
