/* What the files that implement settings share. */
#pragma once

#include "base/settings/provenance.h"

/* Strongest first. Each file of a list has a number of its own. */
enum precedence {
    PRECEDENCE_PROGRAM,
    PRECEDENCE_OWN_OVERRIDE,
    PRECEDENCE_OPEN_MPI_OVERRIDE,
    PRECEDENCE_OPTION,
    PRECEDENCE_OWN_VARIABLE,
    PRECEDENCE_OPEN_MPI_VARIABLE,
    PRECEDENCE_TUNE_FILES,
    PRECEDENCE_FILES = 1 << 24,
};

struct history {
    struct offer *offers; /* Strongest first. */
    struct offer derived; /* Its text is NULL if there is none. */
};

const struct history *setting_history(const struct setting *setting);

/* Checks `text` and stores its value in `values`. A text value points into `text`. */
int setting_parse(const struct setting *setting, const char *text, struct settings *values);

/* Takes a name and value that the user wrote at `source`. Of two for one setting, the one with the
 * lower precedence number wins, and then the later. */
int settings_offer(const char *name, const char *text, const char *source, int precedence);

/* Offers each setting of a file. */
int settings_read_file(const char *path, int precedence);

/* Remembers a name that matches no setting. settings_warn leaves out Open MPI's. */
void unknown_name_note(const char *name, const char *source);
void unknown_names_forget(void);
