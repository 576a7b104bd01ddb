/* Notices a thread that computes for whole time slices on a waiting rank's processor. Yielding to
 * one costs a slice, while a sleeper gets its processor back as soon as it is woken.
 *
 * A long yield alone proves nothing, since many ranks may have had a turn in it, and sleeping makes
 * a crowd several times slower. So the ranks on a processor keep one record of it between them. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* A turn on the processor that lasts this long is such a thread's. */
enum { LONG_TURN = 700 * MICROSECOND };

/* Call before yielding or sleeping. */
void contention_note_pause(int64_t now);

/* The scheduler is slow to part two threads that talk to each other on one processor, where every
 * message costs a switch. So threads note their yields, and one that waits for a thread that has
 * yielded to it moves to another of its processors. */
void contention_note_yield(int endpoint, bool yields);
void contention_avoid(int local_rank, int endpoint, int64_t now);

/* Call after a yield. */
void contention_note_return(int64_t paused, int64_t now);

bool contention_is_recent(int64_t now);

/* For a rank that shares processors and is about to yield. Wake-ups leave such ranks bunched, and
 * the kernel takes many milliseconds to spread them, so each goes to a processor of its own choice
 * (crowd/barrier-one). */
void contention_go_home(int64_t now);
