/* The settings, as control variables. */
#include "base/settings.h"
#include "boot/boot.h"
#include "diagnose/tool_parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_ROOM = 4096, WORD_ROOM = 64 };

/* Settings that are read at each use, so that a process may change its own at any time. */
#define LIVE_PREFIXES "spin_time flow_overflow_limit"

struct cvar_handle {
    struct list live;
    const struct setting *setting;
    int count;
};

static struct list handles = LIST_INIT(handles);

struct description cvar_description(int index) {
    if (index >= settings_count()) return (struct description){0};
    return (struct description){settings_at(index)->name, settings_at(index)->help};
}

static bool has_choices(const struct setting *setting) {
    return setting->type == SETTING_TYPE_SWITCH || setting->type == SETTING_TYPE_CHOICE;
}

static struct datatype *type_of(const struct setting *setting) {
    if (setting->type == SETTING_TYPE_BYTES) return DATATYPE(UNSIGNED_LONG_LONG);
    if (setting->type == SETTING_TYPE_NUMBER) return DATATYPE(COUNT);
    return has_choices(setting) ? DATATYPE(INT) : DATATYPE(CHAR);
}

static int scope_of(const struct setting *setting) {
    if (starts_with_any(setting->name, LAUNCHER_PREFIXES)) return SL_T_SCOPE_READONLY;
    return starts_with_any(setting->name, LIVE_PREFIXES) ? SL_T_SCOPE_LOCAL : SL_T_SCOPE_ALL_EQ;
}

static int choice_count(const struct setting *setting) {
    int count = 1;
    for (const char *letter = setting->choices; *letter; letter++) count += *letter == ' ';
    return count;
}

static bool choice_name(const struct setting *setting, int index, char name[WORD_ROOM]) {
    if (index < 0 || index >= choice_count(setting)) return false;
    const char *choice = setting->choices;
    while (index--) choice = strchr(choice, ' ') + 1;
    snprintf(name, WORD_ROOM, "%.*s", (int)strcspn(choice, "/ "), choice);
    return true;
}

int tool_check_enumeration(const void *enumeration) {
    for (int i = 0; i < settings_count(); i++)
        if (settings_at(i) == enumeration && has_choices(enumeration)) return SL_SUCCESS;
    return SL_T_ERR_INVALID_HANDLE;
}

int tool_enum_get_info(const void *enumeration, int *count, char *name, int *name_room) {
    const struct setting *setting = enumeration;
    *count = choice_count(setting);
    give_text(setting->name, name, name_room);
    return SL_SUCCESS;
}

int tool_enum_get_item(const void *enumeration, int index, int *value, char *name, int *name_room) {
    char word[WORD_ROOM];
    if (!choice_name(enumeration, index, word)) return SL_T_ERR_INVALID_INDEX;
    *value = index;
    give_text(word, name, name_room);
    return SL_SUCCESS;
}

int tool_cvar_get_info(int index, char *name, int *name_room, int *verbosity,
                       struct datatype **type, void **enumeration, char *help, int *help_room,
                       int *binding, int *scope) {
    const struct setting *setting = settings_at(index);
    give_description(cvar_description(index), name, name_room, help, help_room);
    *verbosity = SL_T_VERBOSITY_USER_BASIC;
    *type = type_of(setting);
    *enumeration = has_choices(setting) ? (void *)setting : NULL;
    *binding = SL_T_BIND_NO_OBJECT;
    *scope = scope_of(setting);
    return SL_SUCCESS;
}

/* A tool that was written for Open MPI finds a setting by its name there. */
int tool_cvar_get_index(const char *name, int *index) {
    const struct setting *setting = settings_find(name);
    return tool_get_index(TOOL_CVARS, setting ? setting->name : name, index);
}

/* Outside the job, the values are those that MPI_Init would find. */
static int refresh(void) {
    return tool_in_job() || !settings_load() ? SL_SUCCESS : SL_T_ERR_INVALID;
}

static const void *value_of(const struct setting *setting) {
    return (const char *)&settings + setting->offset;
}

int tool_cvar_handle_alloc(int index, void **handle, int *count) {
    int error = refresh();
    if (!error) error = handle_new(&handles, sizeof(struct cvar_handle), handle);
    if (error) return error;
    struct cvar_handle *made = *handle;
    made->setting = settings_at(index);
    made->count = 1;
    if (type_of(made->setting) == DATATYPE(CHAR))
        made->count = (int)max_size(TEXT_ROOM, strlen(*(char *const *)value_of(made->setting)) + 1);
    *count = made->count;
    return SL_SUCCESS;
}

int tool_check_cvar(const void *handle) {
    return handle_check(&handles, handle, SL_T_ERR_INVALID_HANDLE);
}

int tool_cvar_read(const void *handle, void *value) {
    int error = refresh();
    if (error) return error;
    const struct cvar_handle *cvar = handle;
    const void *held = value_of(cvar->setting);
    const struct datatype *type = type_of(cvar->setting);
    if (cvar->setting->type == SETTING_TYPE_SWITCH)
        *(int *)value = *(const bool *)held;
    else if (type == DATATYPE(CHAR))
        give_text(*(char *const *)held, value, &(int){cvar->count});
    else
        memcpy(value, held, (size_t)type->size);
    return SL_SUCCESS;
}

/* The value as a user would type it, or NULL if there is no such choice or the text is too long. */
static const char *spell(const struct cvar_handle *cvar, const void *value, char word[WORD_ROOM]) {
    if (has_choices(cvar->setting))
        return choice_name(cvar->setting, *(const int *)value, word) ? word : NULL;
    if (type_of(cvar->setting) == DATATYPE(CHAR))
        return memchr(value, '\0', (size_t)cvar->count) ? value : NULL;
    snprintf(word, WORD_ROOM, "%" PRId64, *(const int64_t *)value);
    return word;
}

int tool_cvar_write(const void *handle, const void *value) {
    int error = refresh();
    if (error) return error;
    const struct setting *setting = ((const struct cvar_handle *)handle)->setting;
    if (scope_of(setting) == SL_T_SCOPE_READONLY) return SL_T_ERR_CVAR_SET_NEVER;
    if (scope_of(setting) != SL_T_SCOPE_LOCAL && job.size) return SL_T_ERR_CVAR_SET_NEVER;
    char word[WORD_ROOM];
    const char *text = spell(handle, value, word);
    if (!text || setting_assign(setting, text, "MPI_T_cvar_write")) return SL_T_ERR_INVALID;
    /* MPI_Init reads the settings afresh. */
    return tool_in_job() ? SL_SUCCESS : settings_give_option(setting->name, text);
}

void cvars_close(void) {
    handles_delete(&handles);
    if (!tool_in_job()) settings_unload();
}
