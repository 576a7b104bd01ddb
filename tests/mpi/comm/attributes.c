/* Attributes, names, error handlers and info objects. */
/* test: ranks=1 skip=budget,tcp,hosts */
#include "mpi/info.h"

#include <limits.h>

static char deleted[16];

static int note_deletion(MPI_Comm comm, int key, void *value, void *state) {
    int finalized;
    (void)comm, (void)key, (void)state;
    MPI_Finalized(&finalized);
    CHECK(!finalized);
    deleted[strlen(deleted)] = *(char *)value;
    return MPI_SUCCESS;
}

static int copy_next_letter(MPI_Comm comm, int key, void *state, void *value, void *copy,
                            int *keep) {
    (void)comm, (void)key, (void)state;
    *(char **)copy = (char *)value + 1;
    *keep = 1;
    return *(char *)value == '!' ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static void callbacks_run_on_copy_replace_and_free(void) {
    int key;
    MPI_Comm first, second;
    MPI_Comm_create_keyval(copy_next_letter, note_deletion, &key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_set_attr(first, key, "!");
    CHECK_CLASS(MPI_Comm_dup(first, &second), MPI_ERR_OTHER);
    MPI_Comm_set_attr(first, key, "ab");
    MPI_Comm_free_keyval(&(int){key});
    CHECK_EQUAL(MPI_Comm_free_keyval(&key), MPI_SUCCESS);
    MPI_Comm_dup(first, &second);
    MPI_Comm_free(&second);
    MPI_Comm_free(&first);
    CHECK(!strcmp(deleted, "!ba"));
    memset(deleted, 0, sizeof deleted);
}

static void predefined_keys_are_read_only(void) {
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value == INT_MAX);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &value, &found);
    CHECK(found && *value == MPI_ANY_SOURCE);
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
}

static void a_key_suits_one_kind_of_object(void) {
    int key, found;
    void *value;
    MPI_Datatype copy, second;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL), MPI_ERR_KEYVAL);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_set_attr(copy, key, &key);
    MPI_Type_dup(copy, &second);
    MPI_Type_get_attr(second, key, &value, &found);
    CHECK(found && value == &key);
    MPI_Type_delete_attr(second, key);
    MPI_Type_get_attr(second, key, &value, &found);
    CHECK(!found);
    MPI_Type_free(&copy);
    MPI_Type_free(&second);
    MPI_Type_free_keyval(&key);
}

static void info_keeps_its_order_and_cuts_values_to_fit(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1];
    int found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "one", "1");
    MPI_Info_set(info, "two", "2");
    MPI_Info_set(info, "three", "3");
    MPI_Info_set(info, "two", "second");
    MPI_Info_delete(info, "one");
    CHECK_CLASS(MPI_Info_delete(info, "one"), MPI_ERR_INFO_NOKEY);
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    MPI_Info_get_nthkey(copy, 1, text);
    CHECK(!strcmp(text, "three"));
    MPI_Info_get(copy, "two", 3, text, &found);
    CHECK(found && !strcmp(text, "sec"));
    MPI_Info_free(&copy);
    MPI_Info_get(MPI_INFO_ENV, "maxprocs", 3, text, &found);
    CHECK(found && !strcmp(text, "1"));
}

static void names_lose_trailing_spaces_and_are_not_inherited(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_name(copy, name, &length);
    CHECK_EQUAL(length, 0);
    MPI_Comm_set_name(copy, " rows  ");
    MPI_Comm_get_name(copy, name, &length);
    CHECK(!strcmp(name, " rows"));
    MPI_Comm_free(&copy);
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
    CHECK(!strcmp(name, "MPI_COMM_NULL"));
}

static void check_hint(MPI_Comm comm, const char *expected) {
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    check_info_and_free(info, "mpi_assert_no_any_tag", expected);
}

static void a_copy_has_the_hints_that_it_was_given(void) {
    MPI_Info info = info_with("mpi_assert_no_any_tag", "true");
    MPI_Comm first, second;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &first);
    check_hint(first, "true");
    MPI_Comm_dup(first, &second);
    check_hint(second, "false");
    MPI_Comm_set_info(second, info);
    check_hint(second, "true");
    MPI_Comm_free(&second);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, info, &second);
    check_hint(second, "true");
    MPI_Info nonsense = info_with("mpi_assert_no_any_tag", "banana");
    MPI_Comm_set_info(second, nonsense);
    check_hint(second, "true");
    MPI_Info_free(&nonsense);
    MPI_Comm_free(&second);
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, info, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_hint(second, "true");
    MPI_Comm_free(&second);
#endif
    MPI_Comm_free(&first);
    MPI_Info_free(&info);
}

static void forgive(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    CHECK_CLASS(*code, MPI_ERR_KEYVAL);
    *code = MPI_SUCCESS;
}

static void a_call_returns_the_code_as_its_handler_left_it(void) {
    MPI_Comm copy;
    MPI_Errhandler handler, found;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_errhandler(forgive, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    MPI_Comm_get_errhandler(copy, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    CHECK_EQUAL(MPI_Comm_delete_attr(copy, MPI_TAG_UB), MPI_SUCCESS);
    MPI_Comm_free(&copy);
}

int main(void) {
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    RUN(callbacks_run_on_copy_replace_and_free);
    RUN(predefined_keys_are_read_only);
    RUN(a_call_returns_the_code_as_its_handler_left_it);
    RUN(a_key_suits_one_kind_of_object);
    RUN(info_keeps_its_order_and_cuts_values_to_fit);
    RUN(a_copy_has_the_hints_that_it_was_given);
    RUN(names_lose_trailing_spaces_and_are_not_inherited);

    current_case = "finalize_deletes_the_attributes_of_self_newest_first";
    for (char *letter = "xyz"; *letter; letter++) {
        int key;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, letter);
        MPI_Comm_free_keyval(&key);
    }
    int status = test_finish();
    CHECK(!strcmp(deleted, "zyx"));
    return status;
}
