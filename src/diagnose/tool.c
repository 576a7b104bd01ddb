/* Opening and closing the tool interface, and the conventions that all of its calls follow. */
#include "base/memory.h"
#include "boot/boot.h"
#include "diagnose/tool_parts.h"
#include "engine/lock.h"

#include <stdlib.h>
#include <string.h>

static atomic_int users;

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

int catalogue_count(const struct catalogue *catalogue, int *count) {
    int error = tool_check_open();
    if (!error) give_int(catalogue->count(), count);
    return error;
}

int catalogue_check(const struct catalogue *catalogue, int index) {
    int error = tool_check_open();
    return error || (index >= 0 && index < catalogue->count()) ? error : SL_T_ERR_INVALID_INDEX;
}

int catalogue_find(const struct catalogue *catalogue, const char *name, int *index) {
    int error = tool_check_open();
    if (error) return error;
    for (int i = 0; i < catalogue->count(); i++) {
        if (strcmp(catalogue->name(i), name) != 0) continue;
        give_int(i, index);
        return SL_SUCCESS;
    }
    return SL_T_ERR_INVALID_NAME;
}

int handle_new(struct list *live, size_t bytes, void **handle) {
    struct list *node = *handle = allocate(1, bytes, "tool handles");
    if (!node) return SL_T_ERR_MEMORY;
    list_append(live, node);
    return SL_SUCCESS;
}

int handle_check(const struct list *live, const void *handle, int error_if_not) {
    int error = tool_check_open();
    if (error) return error;
    LIST_FOR_EACH (node, live)
        if (node == handle) return SL_SUCCESS;
    return error_if_not;
}

void handle_delete(void *handle) {
    list_remove(handle);
    free(handle);
}

void handles_delete(struct list *live) {
    LIST_FOR_EACH (node, live) free(node);
    list_init(live);
}

bool starts_with_any(const char *name, const char *prefixes) {
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(name, prefixes, length) == 0) return true;
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}

void give_text(const char *text, char *to, int *room) {
    if (!room) return;
    if (!to || *room < 0) *room = 0;
    text_report(text, room, to);
}
