/* Settings. Each is declared once, in a file under base/settings/, and read as `settings.name`.
 *
 *   SETTING_BYTES(name, default, minimum, maximum, open_mpi_names, help)           size_t
 *   SETTING_NUMBER(name, default, minimum, maximum, unit, open_mpi_names, help)    int64_t
 *   SETTING_SWITCH(name, default, open_mpi_names, help)                            bool
 *   SETTING_CHOICE(name, default, choices, open_mpi_names, help)                   int
 *   SETTING_SUBSET(name, choices, open_mpi_names, help)                            const char *
 *   SETTING_TEXT(name, default, open_mpi_names, help)                              const char *
 *
 * `open_mpi_names` and `choices` are words parted by spaces. A choice may have several spellings,
 * as in "shm/sm/vader". A CHOICE holds the index of the word chosen. A SUBSET holds a comma list of
 * choices, or of those left out if it starts with ^; "" allows all. Text is never NULL. */
#pragma once

#include "base/compiler.h"

#define SETTING_UNLIMITED INT64_MAX

struct settings {
#define SETTING_BYTES(name, ...) size_t name;
#define SETTING_NUMBER(name, ...) int64_t name;
#define SETTING_SWITCH(name, ...) bool name;
#define SETTING_CHOICE(name, ...) int name;
#define SETTING_SUBSET(name, ...) const char *name;
#define SETTING_TEXT(name, ...) const char *name;
#include "base/settings/all.def"
};

/* Holds the defaults until settings_load. Unit tests may assign to it. */
extern INTERNAL struct settings settings;

/* Reads the variables and files. Fails on a bad value, naming where it was written. Prints nothing,
 * so it can come before boot_join. */
int settings_load(void);

/* Reports the names that settings_load did not know, except those that the launcher has reported.
 * Call it on rank 0 only. */
void settings_warn(void);

/* Frees what settings_load allocated and restores the defaults. */
void settings_unload(void);

/* Whether the SUBSET with this name takes in the choice. */
bool settings_subset_has(const char *subset, const char *choice);

/* What the user wants of a transport, such as "shm" or "tcp". */
enum wish {
    WISH_NEVER,
    WISH_NONE,      /* It is used where it suits the hardware. */
    WISH_PREFERRED, /* On any hardware, unless it cannot start. */
    WISH_ONLY,      /* No other network will do. */
};

enum wish settings_wish(const char *transport);

static inline bool settings_allow_transport(const char *name) {
    return settings_wish(name) != WISH_NEVER;
}

/* Of the setting rma_adapter. */
enum { RMA_ADAPTER_AUTO, RMA_ADAPTER_OFF, RMA_ADAPTER_ON };

/* Of the settings gpu_support and gpu_rdma. */
enum { GPU_SUPPORT_AUTO, GPU_SUPPORT_OFF, GPU_SUPPORT_ON };

/* Whether it is the setting `transports` that rules one out. */
bool settings_leave_out_transport(const char *name);

/* As `--mca NAME VALUE`. It leaves a variable in this process's environment, for settings_load. */
int settings_give_option(const char *name, const char *value);

/* Listing the settings. */

enum setting_type {
    SETTING_TYPE_BYTES,
    SETTING_TYPE_NUMBER,
    SETTING_TYPE_SWITCH,
    SETTING_TYPE_CHOICE,
    SETTING_TYPE_SUBSET,
    SETTING_TYPE_TEXT,
};

struct setting {
    const char *name, *open_mpi_names, *help;
    enum setting_type type;
    size_t offset; /* Of its field in struct settings. */
    int64_t minimum, maximum;
    const char *unit, *choices;
};

extern INTERNAL const struct settings settings_defaults;

int settings_count(void);
const struct setting *settings_at(int index);

/* By our name or Open MPI's, in any letter case; NULL if there is none. */
const struct setting *settings_find(const char *name);

/* Where the value came from: "default", "--mca NAME", "variable NAME" or "FILE:LINE". */
const char *setting_source(const struct setting *setting);

/* Write the value in `values`, and the allowed values, as a user would type them. */
void setting_format(const struct setting *setting, const struct settings *values, char *text,
                    size_t room);
void setting_format_range(const struct setting *setting, char *text, size_t room);

/* Changes a value as if the user had written it at `source`. */
int setting_assign(const struct setting *setting, const char *text, const char *source);
