/* Opening and closing the tool interface, and the conventions that all of its calls follow. */
#include "base/memory.h"
#include "base/word.h"
#include "boot/boot.h"
#include "diagnose/tool_parts.h"
#include "engine/lock.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static atomic_int users;
static void *all_handles; /* A search tree, since a program may give any address for one. */

struct handle_record {
    const struct list *live;
    struct list handle[];
};

struct description tool_description(enum tool_member kind, int index) {
    static struct description (*const describe[])(int) = {[TOOL_CVARS] = cvar_description,
                                                          [TOOL_PVARS] = pvar_description,
                                                          [TOOL_EVENTS] = event_description,
                                                          [TOOL_SOURCES] = source_description,
                                                          [TOOL_CATEGORIES] = category_description};
    return describe[kind](index);
}

int tool_init_thread(int required, int *provided) {
    if (required == SL_THREAD_MULTIPLE) lock_allow_threads();
    users++;
    *provided = required;
    return SL_SUCCESS;
}

int tool_finalize(void) {
    if (--users) return SL_SUCCESS;
    cvars_close();
    pvars_close();
    events_close();
    return SL_SUCCESS;
}

int tool_check_open(void) {
    return users ? SL_SUCCESS : SL_T_ERR_NOT_INITIALIZED;
}

bool tool_in_job(void) {
    return job.size && job.segment_fd >= 0;
}

int tool_count(enum tool_member kind) {
    int count = 0;
    while (tool_description(kind, count).name) count++;
    return count;
}

int tool_check_index(enum tool_member kind, int index) {
    return index >= 0 && tool_description(kind, index).name ? SL_SUCCESS : SL_T_ERR_INVALID_INDEX;
}

int tool_get_index(enum tool_member kind, const char *name, int *index) {
    for (*index = 0; !tool_check_index(kind, *index); ++*index)
        if (strcmp(tool_description(kind, *index).name, name) == 0) return SL_SUCCESS;
    return SL_T_ERR_INVALID_NAME;
}

static int compare(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

int handle_new(struct list *live, size_t bytes, void **handle) {
    struct handle_record *record = allocate(1, sizeof *record + bytes, "tool handles");
    if (!record || !tsearch(record->handle, &all_handles, compare)) {
        free(record);
        return SL_T_ERR_MEMORY;
    }
    record->live = live;
    list_append(live, record->handle);
    *handle = record->handle;
    return SL_SUCCESS;
}

int handle_check(const struct list *live, const void *handle, int error_if_not) {
    if (!tfind(handle, &all_handles, compare)) return error_if_not;
    return CONTAINER_OF(handle, struct handle_record, handle)->live == live ? SL_SUCCESS
                                                                            : error_if_not;
}

int tool_handle_free(void *handle) {
    tdelete(handle, &all_handles, compare);
    list_remove(handle);
    free(CONTAINER_OF(handle, struct handle_record, handle));
    return SL_SUCCESS;
}

void handles_delete(struct list *live) {
    LIST_FOR_EACH (node, live) tool_handle_free(node);
}

bool starts_with_any(const char *name, const char *prefixes) {
    for (struct word rest = word_of(prefixes), prefix; word_next(&rest, " ", &prefix);)
        if (strncmp(name, prefix.start, prefix.length) == 0) return true;
    return false;
}

void give_text(const char *text, char *to, int *room) {
    if (!room) return;
    if (!to || *room < 0) *room = 0;
    text_report(text, room, to);
}

void give_description(struct description description, char *name, int *name_room, char *help,
                      int *help_room) {
    give_text(description.name, name, name_room);
    give_text(description.help, help, help_room);
}
