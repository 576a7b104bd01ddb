/* What a window carries beside its memory: attributes, a name, hints and an error handler. */
/* test: ranks=2 skip=budget,tcp,hosts */
#include "mpi/info.h"

static MPI_Win window;
static int cell;

static int count_deletion(MPI_Win win, int key, void *value, void *state) {
    (void)key;
    CHECK(win == window && state == &cell);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void an_attribute_is_deleted_once(void) {
    int key, found, deletions = 0, *value;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, &cell);
    MPI_Win_set_attr(window, key, &deletions);
    MPI_Win_get_attr(window, key, &value, &found);
    CHECK(found && value == &deletions);
    MPI_Win_delete_attr(window, key);
    MPI_Win_get_attr(window, key, &value, &found);
    CHECK(!found && deletions == 1);
    MPI_Win_free_keyval(&key);
    CHECK_EQUAL(key, MPI_KEYVAL_INVALID);
}

static void keeps_its_name_and_hints(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Win_set_name(window, "halo");
    MPI_Win_get_name(window, name, &length);
    CHECK(length == 4 && !strcmp(name, "halo"));
    MPI_Info info = info_with("accumulate_ordering", "none");
    MPI_Win_set_info(window, info);
    MPI_Info_free(&info);
    MPI_Win_get_info(window, &info);
    check_info_and_free(info, "accumulate_ordering", "none");
}

static int handled;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives this signature.
static void note_error(MPI_Win *win, int *code, ...) {
    CHECK(*win == window);
    handled = *code;
}

static void calls_its_own_handler(void) {
    MPI_Errhandler made, found;
    MPI_Win_create_errhandler(note_error, &made);
    MPI_Win_set_errhandler(window, made);
    MPI_Win_get_errhandler(window, &found);
    CHECK(found == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&found);
    MPI_Win_call_errhandler(window, MPI_ERR_RMA_CONFLICT);
    CHECK_EQUAL(handled, MPI_ERR_RMA_CONFLICT);
}

static void an_exposure_is_over_only_when_its_origin_completes(void) {
    MPI_Group all;
    int over;
    MPI_Win_get_group(window, &all);
    MPI_Win_post(all, 0, window);
    MPI_Win_start(all, 0, window);
    MPI_Put(&rank, 1, MPI_INT, !rank, 0, 1, MPI_INT, window);
    MPI_Win_test(window, &over);
    CHECK(!over);
    MPI_Win_complete(window);
    while (!over) MPI_Win_test(window, &over);
    CHECK_EQUAL(cell, !rank);
    MPI_Group_free(&all);
}

int main(void) {
    test_start();
    cell = -1;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    RUN(an_attribute_is_deleted_once);
    RUN(keeps_its_name_and_hints);
    RUN(an_exposure_is_over_only_when_its_origin_completes);
    RUN(calls_its_own_handler);
    MPI_Win_free(&window);
    return test_finish();
}
