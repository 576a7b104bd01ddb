/* Loading the settings in a launcher, or in a command that says what a launcher would do. */
#pragma once

#include "base/settings.h"

/* As settings_give_option, for each `--tune FILES`. */
int settings_give_tune_files(const char *files);

/* After the options, in place of settings_load and settings_warn. It leaves SLUICE_JOB_* variables
 * in the environment; ranks need those, with every other SLUICE_* and OMPI_MCA_* variable. */
int settings_load_for_launcher(void);

/* The NAME or NAME=VALUE of each -x in the files, which only a launcher can act on. Start from
 * NULL; NULL follows the last. The strongest comes last. */
const char *settings_next_variable(const char *previous);
