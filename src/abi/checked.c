#include "abi/checked.h"

#include "base/memory.h"

#include <stdlib.h>

int check_waiting(struct checked *checked, int count, const MPI_Request *handles,
                  struct request ***before) {
    int error = SL_SUCCESS;
    for (int i = 0; i < count && !error; i++) error = check_listed(checked, request_in(handles[i]));
    if (error) return error;
    *before = must_allocate((size_t)count, sizeof(struct request *), "requests");
    for (int i = 0; i < count; i++)
        if (((*before)[i] = request_in(handles[i]))) object_retain(&(*before)[i]->object);
    return SL_SUCCESS;
}

int check_waited(int error, int count, const MPI_Request *handles, struct request **before,
                 bool may_wait) {
    for (int i = 0; before && i < count; i++) {
        if (!before[i]) continue;
        int wrong = check_tested(before[i], handles[i] == MPI_REQUEST_NULL, may_wait);
        if (wrong && !error) error = wrong, blame(before[i]->owner);
        object_release(&before[i]->object);
    }
    free(before);
    return error;
}

void check_each(void (*check)(struct request *), int count, const MPI_Request *handles) {
    for (int i = 0; i < count; i++) check(request_in(handles[i]));
}
