/* What the files of the tool interface share. */
#pragma once

#include "base/constants.h"
#include "diagnose/tool.h"

/* SL_SUCCESS, or SL_T_ERR_NOT_INITIALIZED. */
int tool_check_open(void);

/* The variables, events or categories, which are numbered from 0. */
struct catalogue {
    int (*count)(void);
    const char *(*name)(int index);
};

extern INTERNAL const struct catalogue cvar_catalogue, pvar_catalogue, event_catalogue,
    category_catalogue;
extern INTERNAL const struct catalogue *const catalogues[]; /* By enum tool_member. */

/* Checks first that the interface is open. */
int catalogue_check(enum tool_member kind, int index);

/* A handle is the address of a list node, which is the first member of what it stands for. */
int handle_new(struct list *live, size_t bytes, void **handle);
int handle_check(const struct list *live, const void *handle, int error_if_not);
void handle_delete(void *handle);
int handle_free(const struct list *live, void **handle);
void handles_delete(struct list *live);

/* Whether the name starts with one of the prefixes, which are parted by spaces. */
bool starts_with_any(const char *name, const char *prefixes);

/* Settings that only mpirun reads. */
#define LAUNCHER_PREFIXES "kill_ remote_shell launch_ host_ redirect_ map_by bind_to"

/* Whether this process has joined its job and not yet left it. */
bool tool_in_job(void);

void give_text(const char *text, char *to, int *room);

static inline void give_int(int value, int *to) {
    if (to) *to = value;
}

void cvars_close(void);
void pvars_close(void);
void events_close(void);
