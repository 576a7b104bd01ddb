/* What the three kinds of synchronisation share. */
#include "engine/wait.h"
#include "rma/origin.h"
#include "rma/target.h"

#include <inttypes.h>

int epoch_report_open(unsigned kinds) {
    return FAIL(SL_ERR_RMA_SYNC, "an epoch is still open on the window; end it with %s first",
                kinds & EPOCH_FENCE   ? "MPI_Win_fence"
                : kinds & EPOCH_START ? "MPI_Win_complete"
                : kinds & EPOCH_POST  ? "MPI_Win_wait"
                : kinds & EPOCH_LOCK  ? "MPI_Win_unlock"
                                      : "MPI_Win_unlock_all");
}

int epoch_report_fault(struct window *window) {
    if (window->failed) { /* The program gets its buffers back. */
        await_zero(window, &window->unfinished, NULL);
        return report_dead_peer(NULL);
    }
    struct fault fault = window->fault;
    window->fault.bytes = 0;
    return FAIL(SL_ERR_RMA_RANGE,
                "an access to %" PRIu64 " bytes at displacement %#" PRIx64
                " of target rank %d is outside the memory attached there",
                fault.bytes, fault.address, fault.rank);
}

void epoch_advance(struct window *window) {
    assert(!epoch_require_closed(window, EPOCH_ANY));
    atomic_store_explicit(&window->control->epoch, ++window->epoch, memory_order_release);
    control_wake_waiters(window->control);
    target_resume(window);
}

void epoch_await(struct member *member) {
    struct control *control = member->control;
    atomic_fetch_add(&control->waiters, 1);
    struct wait wait = wait_begin(member->peer);
    while (!member->window->failed && !epoch_reached(member)) wait_step(&wait);
    wait_end(&wait);
    atomic_fetch_sub(&control->waiters, 1);
}

void epoch_catch_up(struct window *window) {
    for (struct member *member = window->first_member; member; member = member->next) {
        if (!member->revealed || window->failed) continue;
        if (!epoch_reached(member)) epoch_await(member);
        if (window->locked_all && !member->access) passive_lock_late(member);
    }
}
