/* The world model: MPI_Init to MPI_Finalize. */
#include "world/world.h"

#include "base/error.h"
#include "comm/attribute.h"
#include "p2p/bsend.h"
#include "world/dynamic/dynamic.h"
#include "world/runtime.h"

#include <pthread.h>

/* Any thread may ask at any time. */
static _Atomic enum { BEFORE_INIT, INITIALIZED, FINALIZED } state;
static int thread_level;
static pthread_t main_thread;

int world_init_thread(int required, int *provided) {
    if (state != BEFORE_INIT)
        return FAIL(SL_ERR_OTHER, "MPI was %s already; a process can call MPI_Init only once",
                    state == FINALIZED ? "finalized" : "initialized");
    int error = runtime_acquire(required, false);
    if (!error) error = comm_open_predefined(runtime_initial_errhandler());
    if (!error) error = spawn_meet_parents();
    if (error) return error;
    thread_level = required;
    main_thread = pthread_self();
    if (provided) *provided = required;
    state = INITIALIZED;
    return SL_SUCCESS;
}

int world_finalize(void) {
    if (state != INITIALIZED)
        return FAIL(SL_ERR_OTHER, "%s",
                    state == FINALIZED ? "MPI was finalized already" : "MPI_Init was never called");
    /* Libraries clean up in these callbacks, so all of MPI still works here. */
    int error = attribute_delete_all(&comm_self.object);
    if (!error) error = attribute_delete_all(&comm_world.object);
    if (!error && comm_parent) error = comm_free(comm_parent);
    if (!error) error = comm_detach_buffer(&comm_self.user.bsend);
    if (!error) error = comm_detach_buffer(&comm_world.user.bsend);
    if (!error) error = comm_detach_buffer(&bsend_process_buffer);
    if (error) return error;
    runtime_release(NULL);
    comm_world.addressable = comm_self.addressable = 0;
    comm_world.open_ranks = comm_self.open_ranks = 0;
    state = FINALIZED;
    return SL_SUCCESS;
}

bool world_initialized(void) {
    return state != BEFORE_INIT;
}

bool world_finalized(void) {
    return state == FINALIZED;
}

int world_thread_level(void) {
    return state == INITIALIZED ? thread_level : runtime_thread_level();
}

bool world_is_thread_main(void) {
    return state != BEFORE_INIT && pthread_equal(main_thread, pthread_self());
}
