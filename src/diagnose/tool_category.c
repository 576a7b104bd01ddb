/* Categories. A variable or event belongs to the one that lists the start of its name, and
 * otherwise to the root, which also holds the other categories. */
#include "diagnose/tool_parts.h"

enum { ROOT };

static const struct {
    const char *name, *prefixes, *help;
} categories[] = {
    [ROOT] = {"sluice", "", "Everything."},
    {"messages", "eager_ single_copy posted_ unexpected_ messages_ bytes_",
     "Point-to-point messages."},
    {"flow", "flow_", "Flow control: credit, held sends and the memory budget."},
    {"collectives", "coll_", "Collective operations."},
    {"one_sided", "rma_", "One-sided communication."},
    {"transports", "transports tcp_ verbs_ fabric_ router messaging",
     "The ways between processes."},
    {"launcher", LAUNCHER_PREFIXES " pmix_", "Starting a job."},
};

struct description category_description(int index) {
    if (index >= (int)COUNT_OF(categories)) return (struct description){0};
    return (struct description){categories[index].name, categories[index].help};
}

static bool contains(int category, enum tool_member kind, int member) {
    if (kind == TOOL_CATEGORIES) return category == ROOT && member != ROOT;
    const char *name = tool_description(kind, member).name;
    int owner = COUNT_OF(categories) - 1;
    while (owner != ROOT && !starts_with_any(name, categories[owner].prefixes)) owner--;
    return owner == category;
}

int tool_category_count(int index, enum tool_member kind) {
    int count = 0;
    for (int member = tool_count(kind); member--;) count += contains(index, kind, member);
    return count;
}

int tool_category_get_members(int index, enum tool_member kind, int room, int *indexes) {
    for (int member = 0, count = 0; count < room && !tool_check_index(kind, member); member++)
        if (contains(index, kind, member)) indexes[count++] = member;
    return SL_SUCCESS;
}

int tool_category_get_info(int index, char *name, int *name_room, char *help, int *help_room,
                           int *cvars, int *pvars, int *subcategories) {
    give_description(category_description(index), name, name_room, help, help_room);
    *cvars = tool_category_count(index, TOOL_CVARS);
    *pvars = tool_category_count(index, TOOL_PVARS);
    *subcategories = tool_category_count(index, TOOL_CATEGORIES);
    return SL_SUCCESS;
}
