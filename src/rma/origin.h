/* The origin's half of the packet protocol. */
#pragma once

#include "rma/access.h"

void origin_open(void);

/* The request of an MPI_Rput or its kin. */
struct transfer;

/* Around anything that a local flush waits for. `transfer` may be NULL. */
void origin_begin_part(struct member *member, struct transfer *transfer);
void origin_end_part(struct member *member, struct transfer *transfer);

/* Sends the operation, or keeps it for the fence. May wait for credit. */
int origin_access(struct member *member, const struct access *access, struct request **request);

/* Sends what was kept for the fence. */
int origin_send_deferred(struct window *window);

/* Ends the fetches whose data has not begun to come, once the window has failed. */
void origin_give_up(struct member *member);

/* Sends an operation that has no data. */
void origin_signal(struct member *member, enum action action, unsigned flags);

/* Sees to it that every operation that a flush covers will be answered. */
static inline void origin_ask(struct member *member) {
    if (member->asked < member->needed) origin_signal(member, ACTION_NOTHING, OPERATION_ANSWER);
}

/* Waits for the answers that have been asked for: of one member, or of all. */
void origin_await_answer(struct member *member);
void origin_await_answers(struct window *window);

/* Waits until every operation is complete at its target. */
void origin_flush_all(struct window *window);

/* Waits until a count that polling lowers is 0. */
void await_zero(const struct window *window, const size_t *count, struct peer *awaited);
