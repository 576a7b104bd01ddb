/* The MPIR process acquisition interface, by which a parallel debugger finds a job's ranks. */
#pragma once

#include "launch.h"

/* Whether a debugger is in control of mpirun. */
bool debugger_is_present(void);

/* Takes a REPORT_STARTED. After the last, stops for the debugger, if any, and returns true. */
bool debugger_take_processes(const struct launch *launch, struct reader *processes);

/* Stops for the debugger, if any, while the other ranks are still alive. */
void debugger_announce_failure(const char *text);
