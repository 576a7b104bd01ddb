/* What the files of the tool interface share. */
#pragma once

#include "base/constants.h"
#include "diagnose/tool.h"

struct description {
    const char *name, *help;
};

/* Members are numbered from 0, and those past the last have no name. */
struct description tool_description(enum tool_member kind, int index);
struct description cvar_description(int index), pvar_description(int index),
    event_description(int index), source_description(int index), category_description(int index);

void give_description(struct description description, char *name, int *name_room, char *help,
                      int *help_room);

/* A handle is the address of a list node, which is the first member of what it stands for. */
int handle_new(struct list *live, size_t bytes, void **handle);
int handle_check(const struct list *live, const void *handle, int error_if_not);
void handles_delete(struct list *live);

/* Whether the name starts with one of the prefixes, which are parted by spaces. */
bool starts_with_any(const char *name, const char *prefixes);

/* Settings that only mpirun reads. */
#define LAUNCHER_PREFIXES "kill_ remote_shell launch_ host_ redirect_ map_by bind_to"

/* Whether this process has joined its job and not yet left it. */
bool tool_in_job(void);

void give_text(const char *text, char *to, int *room);

void cvars_close(void);
void pvars_close(void);
void events_close(void);
