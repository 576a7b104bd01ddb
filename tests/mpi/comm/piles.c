/* Every kind of object, piled up, looked up and freed in several orders. In quadratic time this
 * would take many minutes. */
/* test: ranks=2 needs=4.1 skip=budget,tcp,hosts timeout=180 */
#include "mpi/check.h"

#include <stdint.h>

enum { PILE = 100000 };

enum order { OLDEST_FIRST, NEWEST_FIRST, SCATTERED, ORDERS };
static enum order order;
static int pile; /* Only the hardest order gets the whole PILE. */

/* The item to take at this turn. */
static int pick(int turn) {
    return order == OLDEST_FIRST   ? turn
           : order == NEWEST_FIRST ? pile - 1 - turn
                                   : (int)((int64_t)turn * 7919 % pile);
}

#define EACH for (int i = 0; i < pile; i++)

static void attributes(void) {
    static int keys[PILE];
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    EACH MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[i], NULL);
    EACH MPI_Comm_set_attr(comm, keys[i], NULL);
    EACH MPI_Comm_set_attr(comm, keys[pick(i)], &keys[pick(i)]);
    MPI_Comm_dup(comm, &copy);
    EACH {
        int *value, found;
        MPI_Comm_get_attr(copy, keys[pick(i)], &value, &found);
        CHECK(found && value == &keys[pick(i)]);
        MPI_Comm_delete_attr(comm, keys[i]);
        MPI_Comm_get_attr(comm, keys[i], &value, &found);
        CHECK(!found);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    EACH MPI_Comm_free_keyval(&keys[pick(i)]);
}

static const char *name_of(int number) {
    static char name[16];
    snprintf(name, sizeof name, "%d", number);
    return name;
}

static void info_entries(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY];
    MPI_Info_create(&info);
    EACH MPI_Info_set(info, name_of(i), name_of(i));
    MPI_Info_dup(info, &copy);
    EACH {
        int room = sizeof text, found;
        MPI_Info_get_string(copy, name_of(pick(i)), &room, text, &found);
        CHECK(found && !strcmp(text, name_of(pick(i))));
        MPI_Info_delete(info, name_of(pick(i)));
        MPI_Info_set(info, name_of(pick(i)), "again");
    }
    EACH {
        MPI_Info_get_nthkey(copy, pick(i), text);
        CHECK(!strcmp(text, name_of(pick(i))));
        MPI_Info_get_nthkey(info, 0, text);
        CHECK(!strcmp(text, name_of(pick(i))));
        MPI_Info_delete(info, text);
    }
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
}

static void error_codes(void) {
    static int classes[PILE], codes[PILE];
    int *last, found, class;
    EACH MPI_Add_error_class(&classes[i]);
    EACH MPI_Add_error_code(classes[i], &codes[i]);
    EACH MPI_Add_error_string(codes[i], name_of(i));
    EACH {
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
        CHECK(*last >= classes[pick(i)] && *last <= classes[pile - 1]);
        if (order == NEWEST_FIRST) CHECK_EQUAL(*last, classes[pick(i)]);
        MPI_Error_class(codes[pick(i)], &class);
        CHECK_EQUAL(class, classes[pick(i)]);
        MPI_Remove_error_string(codes[pick(i)]);
        MPI_Remove_error_code(codes[pick(i)]);
        MPI_Remove_error_class(class);
    }
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK_EQUAL(*last, MPI_ERR_LASTCODE);
}

static void types_built_on_each_other(void) {
    static MPI_Datatype types[PILE];
    EACH {
        MPI_Datatype before = i ? types[i - 1] : MPI_INT;
        i % 2 ? MPI_Type_dup(before, &types[i]) : MPI_Type_create_resized(before, 0, i, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    EACH {
        int sent = i, got = -1;
        MPI_Sendrecv(&sent, 1, types[pick(i)], 0, 0, &got, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, sent);
        MPI_Type_free(&types[pick(i)]);
    }
}

static void types_of_fortran_kinds(void) {
    static MPI_Datatype types[PILE], again;
    EACH MPI_Type_create_f90_real(i % 30, i / 30, &types[i]);
    EACH {
        MPI_Type_create_f90_real(pick(i) % 30, pick(i) / 30, &again);
        CHECK(again == types[pick(i)]);
    }
}

static void handle_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
}

static void combine(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)length, (void)type;
    *(int *)inout += *(int *)in;
}

static void communicators_and_their_parts(void) {
    static MPI_Group groups[PILE];
    static MPI_Comm comms[PILE];
    static MPI_Errhandler handlers[PILE];
    static MPI_Op ops[PILE];
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    EACH {
        MPI_Group_incl(world, 1, &rank, &groups[i]);
        MPI_Comm_create(MPI_COMM_SELF, groups[i], &comms[i]);
        MPI_Comm_create_errhandler(handle_error, &handlers[i]);
        MPI_Comm_set_errhandler(comms[i], handlers[i]);
        MPI_Op_create(combine, true, &ops[i]);
    }
    EACH {
        int at = pick(i), sum = 0;
        MPI_Allreduce(&i, &sum, 1, MPI_INT, ops[at], MPI_Comm_fromint(MPI_Comm_toint(comms[at])));
        CHECK_EQUAL(sum, i);
        MPI_Group_free(&groups[at]);
        MPI_Errhandler_free(&handlers[at]);
        MPI_Op_free(&ops[at]);
        MPI_Comm_free(&comms[at]);
    }
    MPI_Group_free(&world);
}

static void windows_and_regions(void) {
    static MPI_Win windows[PILE];
    static int cells[PILE];
    MPI_Win dynamic;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &dynamic);
    MPI_Win_lock_all(0, dynamic);
    EACH {
        MPI_Win_create(&cells[i], sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_SELF, &windows[i]);
        MPI_Win_attach(dynamic, &cells[i], sizeof(int));
    }
    EACH {
        int at = pick(i), got = -1;
        MPI_Put(&i, 1, MPI_INT, 0, (MPI_Aint)&cells[at], 1, MPI_INT, dynamic);
        MPI_Win_flush(0, dynamic);
        MPI_Win_detach(dynamic, &cells[at]);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, windows[at]);
        MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, windows[at]);
        MPI_Win_unlock(0, windows[at]);
        CHECK_EQUAL(got, i);
        MPI_Win_free(&windows[at]);
    }
    MPI_Win_unlock_all(dynamic);
    MPI_Win_free(&dynamic);
}

static MPI_Request requests[2][PILE];
static int values[2][PILE];

static void wait_for(MPI_Request *request) {
    for (int done = 0; !done;) MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

/* Runs and frees the persistent sends in requests[0] and receives in requests[1]. */
static void exchange(bool partitioned) {
    EACH values[0][i] = i, values[1][i] = -1;
    MPI_Startall(pile, requests[1]);
    EACH {
        MPI_Start(&requests[0][pick(i)]);
        if (partitioned) MPI_Pready(0, requests[0][pick(i)]);
    }
    for (int side = 0; side < 2; side++) EACH {
            wait_for(&requests[side][pick(i)]);
            MPI_Request_free(&requests[side][pick(i)]);
        }
    EACH CHECK_EQUAL(values[1][i], i);
}

static void persistent_requests(void) {
    EACH MPI_Send_init(&values[0][i], 1, MPI_INT, !rank, i, MPI_COMM_WORLD, &requests[0][i]);
    EACH MPI_Recv_init(&values[1][i], 1, MPI_INT, !rank, i, MPI_COMM_WORLD, &requests[1][i]);
    exchange(false);
}

static void partitioned_requests(void) {
    EACH {
        MPI_Psend_init(&values[0][i], 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[0][i]);
        MPI_Precv_init(&values[1][i], 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[1][i]);
    }
    exchange(true);
}

static void collective_requests(void) {
    EACH {
        values[0][i] = values[1][i] = i;
        MPI_Iallreduce(MPI_IN_PLACE, &values[0][i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                       &requests[0][i]);
        MPI_Allreduce_init(MPI_IN_PLACE, &values[1][i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &requests[1][i]);
    }
    EACH MPI_Start(&requests[1][rank ? pick(i) : i]);
    EACH {
        for (int side = 0; side < 2; side++) {
            wait_for(&requests[side][pick(i)]);
            CHECK_EQUAL(values[side][pick(i)], 2 * pick(i));
        }
        MPI_Request_free(&requests[1][pick(i)]);
    }
}

static int query(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int count_one(void *state) {
    ++*(int *)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void generalized_requests(void) {
    int freed = 0;
    EACH MPI_Grequest_start(query, count_one, cancel, &freed, &requests[0][i]);
    EACH MPI_Grequest_complete(requests[0][pick(i)]);
    EACH wait_for(&requests[0][pick(i)]);
    CHECK_EQUAL(freed, pile);
}

static void buffered_and_matched_messages(void) {
    static MPI_Message messages[PILE];
    int bytes = pile * (MPI_BSEND_OVERHEAD + (int)sizeof(int));
    void *buffer = test_allocate((size_t)bytes, 1);
    MPI_Buffer_attach(buffer, bytes);
    EACH {
        MPI_Bsend(&i, 1, MPI_INT, !rank, i, MPI_COMM_WORLD);
        MPI_Buffer_iflush(&requests[0][i]);
    }
    EACH MPI_Mprobe(!rank, i, MPI_COMM_WORLD, &messages[i], MPI_STATUS_IGNORE);
    EACH {
        int got;
        MPI_Mrecv(&got, 1, MPI_INT, &messages[pick(i)], MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, pick(i));
    }
    EACH wait_for(&requests[0][i]);
    MPI_Buffer_detach(&buffer, &bytes);
    free(buffer);
}

static void sessions(void) {
    static MPI_Session all[PILE];
    EACH MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &all[i]);
    EACH {
        MPI_Group group;
        MPI_Comm comm;
        MPI_Group_from_session_pset(all[pick(i)], "mpi://SELF", &group);
        MPI_Comm_create_from_group(group, "pile", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
        MPI_Group_free(&group);
        CHECK_EQUAL(MPI_Comm_disconnect(&comm), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Session_finalize(&all[pick(i)]), MPI_SUCCESS);
    }
}

static void tool_handles(void) {
    static MPI_T_pvar_session sessions[PILE];
    static MPI_T_pvar_handle totals[PILE];
    static MPI_T_cvar_handle controls[PILE];
    static MPI_T_event_registration events[PILE];
    int index, count;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    MPI_T_pvar_get_index("messages_sent", MPI_T_PVAR_CLASS_COUNTER, &index);
    EACH MPI_T_pvar_session_create(&sessions[i]);
    MPI_T_pvar_session last = sessions[pile - 1];
    EACH {
        MPI_T_pvar_handle_alloc(last, index, NULL, &totals[i], &count);
        MPI_T_cvar_handle_alloc(0, NULL, &controls[i], &count);
        MPI_T_event_handle_alloc(0, NULL, MPI_INFO_NULL, &events[i]);
    }
    EACH {
        int at = pick(i);
        CHECK_EQUAL(MPI_T_pvar_start(sessions[0], totals[at]), MPI_T_ERR_INVALID_HANDLE);
        CHECK_EQUAL(MPI_T_pvar_start(last, totals[at]), MPI_SUCCESS);
        CHECK_EQUAL(MPI_T_pvar_handle_free(last, &totals[at]), MPI_SUCCESS);
        CHECK_EQUAL(MPI_T_cvar_handle_free(&controls[at]), MPI_SUCCESS);
        CHECK_EQUAL(MPI_T_event_handle_free(events[at], NULL, NULL), MPI_SUCCESS);
    }
    EACH CHECK_EQUAL(MPI_T_pvar_session_free(&sessions[pick(i)]), MPI_SUCCESS);
    MPI_T_finalize();
}

int main(void) {
    test_start();
    for (order = 0; order < ORDERS; order++) {
        pile = order == SCATTERED ? PILE : PILE / 100;
        RUN(attributes);
        RUN(info_entries);
        RUN(error_codes);
        RUN(types_built_on_each_other);
        RUN(types_of_fortran_kinds);
        RUN(communicators_and_their_parts);
        RUN(windows_and_regions);
        RUN(persistent_requests);
        RUN(partitioned_requests);
        RUN(collective_requests);
        RUN(generalized_requests);
        RUN(buffered_and_matched_messages);
        RUN(sessions);
        RUN(tool_handles);
    }
    return test_finish();
}
