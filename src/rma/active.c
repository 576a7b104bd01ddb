/* Post, start, complete and wait. The two notices are operations, so they follow the data. */
#include "engine/engine.h"
#include "engine/wait.h"
#include "rma/origin.h"

static struct member *member_at(struct window *window, const struct group *group, int place) {
    return member_of(window,
                     group_rank_of(window->comm->group, roster_process(&group->roster, place)));
}

int win_post(struct group *group, int assertion, struct window *window) {
    int error = check_assertion(assertion, SL_MODE_NOCHECK | SL_MODE_NOSTORE | SL_MODE_NOPUT,
                                "MPI_MODE_NOCHECK, _NOSTORE and _NOPUT");
    if (!error) error = epoch_require_closed(window, EPOCH_POST | EPOCH_FENCE);
    if (!error) error = group_require_subset(group, window->comm->group, "are not in the window");
    if (error) return error;
    window->posted = true;
    window->completions_due += group->roster.size;
    for (int place = 0; !(assertion & SL_MODE_NOCHECK) && place < group->roster.size; place++)
        origin_signal(member_at(window, group, place), ACTION_POST, 0);
    return window_outcome(window);
}

static void await_post(struct member *member) {
    struct wait wait = wait_begin(member->peer);
    while (!member->posts && !member->window->failed) wait_step(&wait);
    wait_end(&wait);
    member->posts--;
}

int win_start(struct group *group, int assertion, struct window *window) {
    int error = check_assertion(assertion, SL_MODE_NOCHECK, "MPI_MODE_NOCHECK");
    if (!error) error = epoch_require_closed(window, EPOCH_ACCESS);
    if (!error) error = group_require_subset(group, window->comm->group, "are not in the window");
    if (error) return error;
    window->started = group_retain(group);
    window->fenced = false;
    for (int place = 0; place < group->roster.size; place++) {
        struct member *member = member_at(window, group, place);
        if (!(assertion & SL_MODE_NOCHECK)) await_post(member);
        member->access = ACCESS_STARTED;
    }
    return window_outcome(window);
}

int win_complete(struct window *window) {
    struct group *group = window->started;
    if (!group)
        return FAIL(SL_ERR_RMA_SYNC, "there is no epoch to complete; MPI_Win_start begins one");
    bool to_hear_of_faults = window->flavor == SL_WIN_FLAVOR_DYNAMIC;
    for (int place = 0; place < group->roster.size; place++) {
        struct member *member = member_at(window, group, place);
        origin_signal(member, ACTION_COMPLETE, to_hear_of_faults ? OPERATION_ANSWER : 0);
        member->access = ACCESS_NONE;
    }
    if (to_hear_of_faults) origin_await_answers(window);
    await_zero(window, &window->unfinished, NULL);
    window->started = NULL;
    group_free(group);
    return epoch_outcome(window);
}

static int require_posted(const struct window *window) {
    if (window->posted) return SL_SUCCESS;
    return FAIL(SL_ERR_RMA_SYNC, "there is no epoch to wait for; MPI_Win_post begins one");
}

static bool is_exposed(const struct window *window) {
    return (window->completions_due > 0 && !window->failed) || window->answers_leaving;
}

int win_wait(struct window *window) {
    int error = require_posted(window);
    if (error) return error;
    struct wait wait = wait_begin_for(window->endpoint, WAIT_WINDOW, window, NULL);
    while (is_exposed(window)) wait_step(&wait);
    wait_end(&wait);
    window->posted = false;
    return window_outcome(window);
}

int win_test(struct window *window, int *done) {
    int error = require_posted(window);
    if (error) return error;
    engine_poll(window->endpoint);
    window->posted = is_exposed(window);
    *done = !window->posted;
    if (!*done) wait_tested_in_vain(window->endpoint, &window->object, NULL);
    return window_outcome(window);
}
