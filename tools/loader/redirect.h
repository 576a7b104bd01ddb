/* Makes programs that were built for another MPI load this installation's libraries. */
#pragma once

/* Read by audit.c: the full paths of our libraries, each followed by a colon. */
#define LIBRARIES_VARIABLE "SLUICE_JOB_LIBRARIES"

/* Changes this process's environment, for the programs that it goes on to start. Doing it twice
 * changes nothing more. Returns an SL_ERR_* class. */
int redirect_to_sluice(void);
