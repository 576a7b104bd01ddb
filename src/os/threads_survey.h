/* What the program's other threads are doing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Each is the most that can be said of them all. */
enum threads_state {
    THREADS_NONE,
    THREADS_PARKED,  /* Only a thread of this process can wake them, as in an idle OpenMP team. */
    THREADS_WAITING, /* For an event, not for a time: a join, or an event loop. */
    THREADS_AT_WORK, /* Running or asleep, or it cannot be told. */
};

/* Leaves out the caller, the library's own threads, and any that `is_excused` picks. The answer was
 * true of all at one instant, however they start, end and wake each other. */
enum threads_state threads_survey(bool (*is_excused)(pid_t thread));
