/* The supervisor's part in a job that outlives its ranks: it tells all of each death, and lets the
 * survivors leave MPI_Finalize once all are there. */
#pragma once

#include "launch.h"

void deaths_begin(const struct launch *launch);
void deaths_note_finalizing(int rank);

/* `status` becomes the job's if no rank survives. */
void deaths_note_rank(int rank, int status);

/* Calls `done` once the node's ranks have been named, which is after `delay`. */
void deaths_note_node(int node, int64_t delay, void (*done)(int node));

int deaths_status(void);
