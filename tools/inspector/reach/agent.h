/* The inspector's process on each of a job's hosts. It takes questions on its standard input, and
 * answers each with a message for every rank there and one to end with. */
#pragma once

#include "base/compiler.h"

enum { INSPECTOR_QUESTION = 1, INSPECTOR_SNAPSHOT, INSPECTOR_DONE };

struct question {
    uint32_t layout, job_id;
    uint32_t item_limit; /* For each queue. */
    uint32_t wants_stacks;
    int64_t sampling_time; /* Nanoseconds for which to see how much the ranks are in MPI first. */
};

/* An agent that the kernel keeps out has the keeper start another, and passes the question on. */
_Noreturn void agent_serve(bool is_keepers);
