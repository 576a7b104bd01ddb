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

const struct catalogue *const catalogues[] = {[TOOL_CVARS] = &cvar_catalogue,
                                              [TOOL_PVARS] = &pvar_catalogue,
                                              [TOOL_EVENTS] = &event_catalogue,
                                              [TOOL_CATEGORIES] = &category_catalogue};

int tool_init_thread(int required, int *provided) {
    if (required == SL_THREAD_MULTIPLE) lock_allow_threads();
    users++;
    give_int(required, provided);
    return SL_SUCCESS;
}

int tool_finalize(void) {
    int error = tool_check_open();
    if (error || --users) return error;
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

int tool_get_num(enum tool_member kind, int *count) {
    int error = tool_check_open();
    if (!error) give_int(catalogues[kind]->count(), count);
    return error;
}

int catalogue_check(enum tool_member kind, int index) {
    int error = tool_check_open();
    return error || (index >= 0 && index < catalogues[kind]->count()) ? error
                                                                      : SL_T_ERR_INVALID_INDEX;
}

int tool_get_index(enum tool_member kind, const char *name, int *index) {
    int error = tool_check_open();
    if (error) return error;
    for (int i = 0; i < catalogues[kind]->count(); i++) {
        if (strcmp(catalogues[kind]->name(i), name) != 0) continue;
        give_int(i, index);
        return SL_SUCCESS;
    }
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
    int error = tool_check_open();
    if (error) return error;
    return tfind(handle, &all_handles, compare) &&
                   CONTAINER_OF(handle, struct handle_record, handle)->live == live
               ? SL_SUCCESS
               : error_if_not;
}

void handle_delete(void *handle) {
    tdelete(handle, &all_handles, compare);
    list_remove(handle);
    free(CONTAINER_OF(handle, struct handle_record, handle));
}

int handle_free(const struct list *live, void **handle) {
    int error = handle_check(live, *handle, SL_T_ERR_INVALID_HANDLE);
    if (error) return error;
    handle_delete(*handle);
    *handle = NULL;
    return SL_SUCCESS;
}

void handles_delete(struct list *live) {
    LIST_FOR_EACH (node, live) handle_delete(node);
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
