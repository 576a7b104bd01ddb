/* Constants, handles and strings come back in the program's own terms. */
/* test: ranks=1 */
#include "mpi/check.h"

#ifdef MPI_ABI_VERSION
#define ROUND_TRIP(Kind, handle) CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(handle)) == (handle))
#else
#define ROUND_TRIP(Kind, handle) CHECK(MPI_##Kind##_f2c(MPI_##Kind##_c2f(handle)) == (handle))
#endif

static void handles_survive_being_integers(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &request);
    ROUND_TRIP(Comm, comm);
    ROUND_TRIP(Comm, MPI_COMM_NULL);
    ROUND_TRIP(Request, request);
#ifdef MPI_ABI_VERSION
    CHECK((uintptr_t)request >= 4096 && MPI_Request_toint(request) >= 4096);
    CHECK_EQUAL(MPI_Request_toint(MPI_REQUEST_NULL), (uintptr_t)MPI_REQUEST_NULL);
#endif
    ROUND_TRIP(Request, MPI_REQUEST_NULL);
    ROUND_TRIP(Type, MPI_DOUBLE_INT);
    ROUND_TRIP(Type, MPI_DATATYPE_NULL);
    ROUND_TRIP(Op, MPI_MAXLOC);
    ROUND_TRIP(Group, MPI_GROUP_EMPTY);
    ROUND_TRIP(Info, MPI_INFO_ENV);
    ROUND_TRIP(Errhandler, MPI_ERRORS_RETURN);
    ROUND_TRIP(Message, MPI_MESSAGE_NO_PROC);
    ROUND_TRIP(Win, MPI_WIN_NULL);
    ROUND_TRIP(File, MPI_FILE_NULL);
#if MPI_VERSION >= 4
    ROUND_TRIP(Session, MPI_SESSION_NULL);
#endif
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void outputs_use_the_programs_constants(void) {
    int result, found, *attribute, periodic = 0, source, dest;
    MPI_Query_thread(&result);
    CHECK_EQUAL(result, MPI_THREAD_FUNNELED);
    MPI_Comm_compare(MPI_COMM_WORLD, MPI_COMM_SELF, &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
    MPI_Topo_test(MPI_COMM_WORLD, &result);
    CHECK_EQUAL(result, MPI_UNDEFINED);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, &attribute, &found);
    CHECK(found && *attribute == MPI_PROC_NULL);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &attribute, &found);
    CHECK(found && *attribute == MPI_ANY_SOURCE);

    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
    MPI_Topo_test(line, &result);
    CHECK_EQUAL(result, MPI_CART);
    MPI_Cart_shift(line, 0, 1, &source, &dest);
    CHECK(source == MPI_PROC_NULL && dest == MPI_PROC_NULL);
    MPI_Comm_free(&line);

    MPI_Status status = {.MPI_ERROR = 1234};
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 5, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK_EQUAL(status.MPI_ERROR, 1234);
}

static void contents_give_back_what_was_passed(void) {
    int sizes[] = {40, 6}, ways[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
    int blocks[] = {3, MPI_DISTRIBUTE_DFLT_DARG}, grid[] = {2, 2}, integers[12], counts[3],
        combiner;
    MPI_Datatype type, old;
    MPI_Type_create_darray(4, 1, 2, sizes, ways, blocks, grid, MPI_ORDER_FORTRAN, MPI_FLOAT, &type);
    MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
    CHECK_EQUAL(combiner, MPI_COMBINER_DARRAY);
    MPI_Type_get_contents(type, 12, 0, 1, integers, NULL, &old);
    CHECK(!memcmp(&integers[5], ways, sizeof ways) && !memcmp(&integers[7], blocks, sizeof blocks));
    CHECK(integers[11] == MPI_ORDER_FORTRAN && old == MPI_FLOAT);
    MPI_Type_free(&type);
}

static void a_status_holds_a_large_count_beside_its_flag(void) {
    MPI_Status status = {0};
    MPI_Count elements, many = (MPI_Count)5 << 40;
    int count, cancelled;
    MPI_Status_set_elements_x(&status, MPI_INT, many);
    MPI_Status_set_cancelled(&status, 1);
#ifndef MPI_ABI_VERSION
    MPI_Fint words[sizeof status / sizeof(MPI_Fint)];
    MPI_Status_c2f(&status, words);
    memset(&status, 0, sizeof status);
    MPI_Status_f2c(words, &status);
#endif
    MPI_Get_elements_x(&status, MPI_INT, &elements);
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(elements == many && count == MPI_UNDEFINED && cancelled);
}

static void strings_are_cut_to_the_programs_limit(void) {
    char long_name[300] = {0}, name[MPI_MAX_OBJECT_NAME + 1];
    int length;
    memset(long_name, 'x', sizeof long_name - 1);
    name[MPI_MAX_OBJECT_NAME] = '!';
    MPI_Comm_set_name(MPI_COMM_SELF, long_name);
    MPI_Comm_get_name(MPI_COMM_SELF, name, &length);
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    CHECK(name[length] == '\0' && name[MPI_MAX_OBJECT_NAME] == '!');
}

static void long_arrays_are_translated_whole(void) {
    enum { MEMBERS = 3000 };
    static int lengths[MEMBERS];
    static MPI_Aint offsets[MEMBERS];
    static MPI_Datatype members[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        lengths[i] = 1;
        offsets[i] = 8 * i;
        members[i] = i % 2 ? MPI_DOUBLE : MPI_CHAR;
    }
    MPI_Datatype type;
    int bytes;
    MPI_Type_create_struct(MEMBERS, lengths, offsets, members, &type);
    MPI_Type_size(type, &bytes);
    CHECK_EQUAL(bytes, MEMBERS / 2 * 9);
    MPI_Type_free(&type);
}

#ifdef MPI_ABI_VERSION
static void the_abi_describes_itself(void) {
    int major, minor, found, room = 8;
    char text[8];
    MPI_Info info;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == 1 && minor == 0);
    MPI_Abi_get_info(&info);
    MPI_Info_get_string(info, "mpi_aint_size", &room, text, &found);
    CHECK(found && !strcmp(text, "8"));
    MPI_Info_free(&info);
}

static void a_status_has_accessors(void) {
    MPI_Status status = {0};
    int source, tag, error;
    MPI_Status_set_source(&status, MPI_PROC_NULL);
    MPI_Status_set_tag(&status, 8);
    MPI_Status_set_error(&status, MPI_ERR_TRUNCATE);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 8);
    MPI_Status_get_source(&status, &source);
    MPI_Status_get_tag(&status, &tag);
    MPI_Status_get_error(&status, &error);
    CHECK(source == MPI_PROC_NULL && tag == 8 && error == MPI_ERR_TRUNCATE);
}
#endif

int main(void) {
    test_start_threads(MPI_THREAD_FUNNELED);
    RUN(handles_survive_being_integers);
    RUN(outputs_use_the_programs_constants);
    RUN(contents_give_back_what_was_passed);
    RUN(a_status_holds_a_large_count_beside_its_flag);
    RUN(strings_are_cut_to_the_programs_limit);
    RUN(long_arrays_are_translated_whole);
#ifdef MPI_ABI_VERSION
    RUN(the_abi_describes_itself);
    RUN(a_status_has_accessors);
#endif
    return test_finish();
}
