/* mpirun proper: takes a job from its plan to its exit status. */
#pragma once

#include "plan/plan.h"

_Noreturn void supervisor_run(struct plan *given);
