/* From a standstill or a death to its report, which the inspector's program writes. */
#pragma once

#include "boot/wire.h"

/* In the order of the setting's choices. */
enum { DEADLOCK_END, DEADLOCK_KEEP, DEADLOCK_IGNORE };

/* Beneath the installation's prefix. */
#define INSPECTOR_PATH "lib/sluice/inspector"

enum { DEADLOCK_STATUS = 35 }; /* EDEADLK */

/* It keeps a snapshot to a page or two. */
enum { ITEMS_PER_QUEUE = 16 };

/* Leaves a snapshot, with this thread's stack, where the rank's debug record says. */
void report_own_snapshot(void);

/* Prints the report of all ranks' snapshots, and ends the job if the deadlock is proved and the
 * setting says so. */
void report_standstill(const struct bytes *snapshots, bool proved);

/* Prints a last snapshot where there is no mpirun to do so. If the rank is `in_job`, those of its
 * host that die at the same time share one report. Does not use the heap. */
void report_death(const struct bytes *snapshot, bool in_job);
