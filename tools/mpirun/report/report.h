/* `mpirun --report`: one self-contained page about the job's traffic and time. */
#pragma once

#include "launch.h"
#include "report/sums.h"

/* Before the job starts: fails unless a page can be written there without harm. Changes nothing. */
int report_check_path(const char *path);

/* `status` is mpirun's own. */
int report_write(const char *path, const struct launch *launch, const struct sums *sums,
                 int status);
