/* Settings are control variables, sorted into categories. */
/* test: ranks=2 settings=spin_time=77 skip=budget,tcp,hosts */
#include "mpi/tool/tools.h"

enum { ROOM = 256 };

static long long read_number(const char *name) {
    long long value;
    MPI_T_cvar_handle handle = cvar_named(name);
    CHECK_OK(MPI_T_cvar_read(handle, &value));
    CHECK_OK(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
    return value;
}

static int write_number(const char *name, long long value) {
    return MPI_T_cvar_write(cvar_named(name), &value);
}

static void writes_before_the_start(void) {
    int count;
    CHECK_EQUAL(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    open_tools();
    CHECK_EQUAL(read_number("spin_time"), 77);
    CHECK_OK(write_number("btl_sm_eager_limit", 1234));
    CHECK_OK(MPI_T_cvar_write(cvar_named("tcp_exclude"), "some0"));
    CHECK_OK(MPI_T_cvar_write(cvar_named("single_copy"), &(int){0}));
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("single_copy"), &(int){2}), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("transports"), "pigeon"), MPI_T_ERR_INVALID);
    CHECK_EQUAL(write_number("flow_budget", 0), MPI_T_ERR_INVALID);
    CHECK_EQUAL(write_number("launch_fanout", 2), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("bind_to"), "core"), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("map_by"), "node"), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("host_file"), "hosts"), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_OK(MPI_T_finalize());
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}

static void earlier_writes_are_in_force(void) {
    static char text[4096];
    int enabled = 1;
    CHECK_EQUAL(read_number("eager_limit"), 1234);
    CHECK_OK(MPI_T_cvar_read(cvar_named("tcp_exclude"), text));
    CHECK(strcmp(text, "some0") == 0);
    CHECK_OK(MPI_T_cvar_read(cvar_named("single_copy"), &enabled));
    CHECK_EQUAL(enabled, 0);
}

static void only_local_settings_change_in_a_job(void) {
    CHECK_EQUAL(write_number("flow_budget", 4096), MPI_T_ERR_CVAR_SET_NEVER);
    CHECK_OK(write_number("spin_time", 5));
    CHECK_EQUAL(read_number("spin_time"), 5);
}

static void choices_are_enumerations(void) {
    int index, verbosity, binding, scope, count, value, room = 4;
    char name[ROOM];
    MPI_Datatype type;
    MPI_T_enum choices;
    CHECK_OK(MPI_T_cvar_get_index("single_copy", &index));
    CHECK_OK(MPI_T_cvar_get_info(index, name, &room, &verbosity, &type, &choices, NULL, NULL,
                                 &binding, &scope));
    CHECK(strcmp(name, "sin") == 0 && room == sizeof "single_copy");
    CHECK(type == MPI_INT && binding == MPI_T_BIND_NO_OBJECT && scope == MPI_T_SCOPE_ALL_EQ);
    CHECK_OK(MPI_T_enum_get_info(choices, &count, NULL, NULL));
    CHECK_EQUAL(count, 2);
    CHECK_OK(MPI_T_enum_get_item(choices, 1, &value, name, &(int){ROOM}));
    CHECK(strcmp(name, "on") == 0 && value == 1);
    CHECK_EQUAL(MPI_T_enum_get_item(choices, 2, NULL, NULL, NULL), MPI_T_ERR_INVALID_INDEX);
}

static void bad_names_and_handles_are_refused(void) {
    int index;
    MPI_T_cvar_handle handle = cvar_named("spin_time"), stale = handle;
    CHECK_EQUAL(MPI_T_cvar_get_index("nothing", &index), MPI_T_ERR_INVALID_NAME);
    CHECK_EQUAL(MPI_T_cvar_get_index(NULL, &index), MPI_T_ERR_INVALID);
    CHECK_OK(MPI_T_cvar_handle_free(&handle));
    CHECK_EQUAL(MPI_T_cvar_read(stale, &index), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQUAL(MPI_T_cvar_handle_alloc(-1, NULL, &handle, &index), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &index, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
}

static void every_variable_is_in_one_category(void) {
    int categories, cvars, pvars, members[ROOM], cvar_seen[ROOM] = {0}, pvar_seen[ROOM] = {0};
    int children = 0, stamp, later_stamp, flow;
    CHECK_OK(MPI_T_category_changed(&stamp));
    CHECK_OK(MPI_T_category_get_num(&categories));
    for (int category = 0; category < categories; category++) {
        int inner;
        CHECK_OK(MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &cvars, &pvars, &inner));
        CHECK_OK(MPI_T_category_get_cvars(category, ROOM, members));
        for (int i = 0; i < cvars; i++) cvar_seen[members[i]]++;
        CHECK_OK(MPI_T_category_get_pvars(category, ROOM, members));
        for (int i = 0; i < pvars; i++) pvar_seen[members[i]]++;
        CHECK_OK(MPI_T_category_get_categories(category, ROOM, members));
        for (int i = 0; i < inner; i++) CHECK(members[i] != category);
        children += inner;
    }
    CHECK_EQUAL(children, categories - 1);
    CHECK_OK(MPI_T_cvar_get_num(&cvars));
    CHECK_OK(MPI_T_pvar_get_num(&pvars));
    for (int i = 0; i < cvars; i++) CHECK_EQUAL(cvar_seen[i], 1);
    for (int i = 0; i < pvars; i++) CHECK_EQUAL(pvar_seen[i], 1);
    CHECK_OK(MPI_T_category_get_index("flow", &flow));
    CHECK_OK(MPI_T_category_changed(&later_stamp));
    CHECK_EQUAL(later_stamp, stamp);
}

int main(void) {
    writes_before_the_start();
    test_start();
    open_tools();
    RUN(earlier_writes_are_in_force);
    RUN(only_local_settings_change_in_a_job);
    RUN(choices_are_enumerations);
    RUN(bad_names_and_handles_are_refused);
    RUN(every_variable_is_in_one_category);
    int failed = test_finish();
    CHECK_EQUAL(read_number("eager_limit"), 1234);
    return MPI_T_finalize() || failed;
}
