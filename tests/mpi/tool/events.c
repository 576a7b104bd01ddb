/* A tool hears when sends start to be held, if its callback is safe enough. */
/* test: ranks=1 needs=4.0 settings=flow_budget=1 skip=budget,tcp,hosts */
#include "mpi/tool/tools.h"

static int heard, dropped, freed;
static MPI_Count began;

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *state) {
    int peer = -1, copy = -1, source = -1;
    MPI_Count when;
    CHECK(registration && state == &heard && safety != MPI_T_CB_REQUIRE_NONE);
    CHECK_OK(MPI_T_event_read(event, 0, &peer));
    CHECK_OK(MPI_T_event_copy(event, &copy));
    CHECK_OK(MPI_T_event_get_source(event, &source));
    CHECK_OK(MPI_T_event_get_timestamp(event, &when));
    CHECK_EQUAL(MPI_T_event_read(event, 1, &peer), MPI_T_ERR_INVALID_INDEX);
    CHECK(peer == rank && copy == rank && source == 0 && when >= began);
    heard++;
}

static void on_drop(MPI_Count count, MPI_T_event_registration registration, int source,
                    MPI_T_cb_safety safety, void *state) {
    (void)registration, (void)source, (void)safety, (void)state;
    dropped += (int)count;
}

static void on_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *state) {
    (void)registration, (void)safety;
    ++*(int *)state;
}

static void outrun_the_budget(void) {
    MPI_Request requests[4];
    for (int i = 0; i < LENGTH(requests); i++)
        MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < LENGTH(requests); i++) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
}

static void events_and_their_source_are_described(void) {
    int count, flow, members[2], elements = 1;
    MPI_Datatype type;
    MPI_Aint offset;
    MPI_Count ticks;
    MPI_Info info;
    CHECK_OK(MPI_T_source_get_num(&count));
    CHECK_EQUAL(count, 1);
    CHECK_OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks, NULL, NULL));
    CHECK_EQUAL(ticks, 1000000000);
    CHECK_OK(MPI_T_event_get_num(&count));
    CHECK_OK(MPI_T_category_get_index("flow", &flow));
    CHECK_OK(MPI_T_category_get_num_events(flow, &count));
    CHECK_EQUAL(count, LENGTH(members));
    CHECK_OK(MPI_T_category_get_events(flow, count, members));
    CHECK_OK(MPI_T_event_get_info(members[1], NULL, NULL, NULL, &type, &offset, &elements, NULL,
                                  &info, NULL, NULL, NULL));
    CHECK(type == MPI_INT && offset == 0 && elements == 1);
    MPI_Info_free(&info);
}

static void events_are_delivered_or_counted(void) {
    int index;
    MPI_Info info;
    MPI_T_event_registration watch;
    MPI_T_cb_safety safe = MPI_T_CB_REQUIRE_THREAD_SAFE;
    CHECK_OK(MPI_T_source_get_timestamp(0, &began));
    CHECK_OK(MPI_T_event_get_index("flow_holding_began", &index));
    CHECK_OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &watch));
    CHECK_OK(MPI_T_event_set_dropped_handler(watch, on_drop));
    CHECK_OK(
        MPI_T_event_register_callback(watch, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, NULL, on_event));
    outrun_the_budget();
    CHECK_EQUAL(heard, 0);
    CHECK_OK(MPI_T_event_register_callback(watch, safe, MPI_INFO_NULL, &heard, on_event));
    outrun_the_budget();
    CHECK(heard > 0 && dropped > 0);
    CHECK_OK(MPI_T_event_handle_get_info(watch, &info));
    CHECK_OK(MPI_T_event_callback_set_info(watch, safe, info));
    MPI_Info_free(&info);
    CHECK_OK(MPI_T_event_callback_get_info(watch, safe, &info));
    CHECK_OK(MPI_T_event_handle_set_info(watch, info));
    CHECK_OK(MPI_T_event_handle_free(watch, &freed, on_free));
    CHECK_EQUAL(freed, 1);
    CHECK_EQUAL(MPI_T_event_handle_set_info(watch, info), MPI_T_ERR_INVALID_HANDLE);
    MPI_Info_free(&info);
    heard = 0;
    outrun_the_budget();
    CHECK_EQUAL(heard, 0);
}

static MPI_T_event_registration pair[2];

static void free_the_pair(MPI_T_event_instance event, MPI_T_event_registration registration,
                          MPI_T_cb_safety safety, void *state) {
    (void)event, (void)registration, (void)safety, (void)state;
    heard++;
    for (int i = 0; i < LENGTH(pair); i++)
        CHECK_OK(MPI_T_event_handle_free(pair[i], &freed, on_free));
    CHECK_EQUAL(freed, 0);
}

static void a_callback_may_free_any_registration(void) {
    int index;
    heard = freed = 0;
    CHECK_OK(MPI_T_event_get_index("flow_holding_began", &index));
    for (int i = 0; i < LENGTH(pair); i++) {
        CHECK_OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &pair[i]));
        CHECK_OK(MPI_T_event_register_callback(pair[i], MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL,
                                               NULL, free_the_pair));
    }
    outrun_the_budget();
    CHECK(heard == 1 && freed == LENGTH(pair));
}

int main(void) {
    test_start();
    open_tools();
    RUN(events_and_their_source_are_described);
    RUN(events_are_delivered_or_counted);
    RUN(a_callback_may_free_any_registration);
    return MPI_T_finalize() || test_finish();
}
