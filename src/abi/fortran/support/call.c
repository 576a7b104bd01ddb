/* The state that a Fortran call keeps around its C call. */
#include "abi/fortran/support/handles.h"
#include "abi/fortran/support/section.h"
#include "abi/wrapper.h"

void *sluice_take(struct fortran_call *call, int64_t count, size_t size) {
    /* Scratch memory rounds each element up to a word, which would be wasteful for a string. */
    int64_t words = (count * (int64_t)size + (int64_t)sizeof words - 1) / (int64_t)sizeof words;
    void *memory = scratch_take(&call->scratch, words, sizeof words);
    if (!memory) call->error = SL_ERR_NO_MEM;
    return memory;
}

int sluice_refuse(struct fortran_call *call, const char *name, enum object_kind kind, int owner) {
    call_enter(name, false);
    return call_fail(call->error, name, kind < OBJECT_KINDS ? object_of_number(kind, owner) : NULL);
}

void sluice_finish(struct fortran_call *call, const MPI_Request *request) {
    scratch_release(&call->scratch);
    if (!call->strided) return;
    engine_enter();
    sections_finish(call->strided, request ? request_in(*request) : NULL);
    engine_leave();
}

bool sluice_is_root(int comm, int root) {
    engine_enter();
    const struct comm *object = (struct comm *)object_of_number(OBJECT_COMM, comm);
    bool found = object && object->addressable && is_root(object, rank_in(root));
    engine_leave();
    return found;
}

int sluice_count(int comm, enum counted what) {
    static int (*const counters[])(const struct comm *) = {
        [COUNT_PEERS] = count_peers,
        [COUNT_SOURCES] = count_sources,
        [COUNT_DESTINATIONS] = count_destinations,
    };
    engine_enter();
    const struct comm *object = (struct comm *)object_of_number(OBJECT_COMM, comm);
    int count = object ? counters[what](object) : 0;
    engine_leave();
    return count;
}
