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

static int category_count(void) {
    return COUNT_OF(categories);
}

static const char *name_at(int index) {
    return categories[index].name;
}

const struct catalogue category_catalogue = {category_count, name_at};

static bool contains(int category, enum tool_member kind, int member) {
    if (kind == TOOL_CATEGORIES) return category == ROOT && member != ROOT;
    const char *name = catalogues[kind]->name(member);
    int owner = category_count() - 1;
    while (owner != ROOT && !starts_with_any(name, categories[owner].prefixes)) owner--;
    return owner == category;
}

/* Stores as many as fit, and returns how many there are. */
static int list_members(int category, enum tool_member kind, int room, int *indexes) {
    int count = 0;
    for (int member = 0; member < catalogues[kind]->count(); member++) {
        if (!contains(category, kind, member)) continue;
        if (count < room) indexes[count] = member;
        count++;
    }
    return count;
}

int tool_category_get_info(int index, char *name, int *name_room, char *help, int *help_room,
                           int *cvars, int *pvars, int *subcategories) {
    int error = catalogue_check(TOOL_CATEGORIES, index);
    if (error) return error;
    give_text(categories[index].name, name, name_room);
    give_text(categories[index].help, help, help_room);
    give_int(list_members(index, TOOL_CVARS, 0, NULL), cvars);
    give_int(list_members(index, TOOL_PVARS, 0, NULL), pvars);
    give_int(list_members(index, TOOL_CATEGORIES, 0, NULL), subcategories);
    return SL_SUCCESS;
}

int tool_category_get_members(int index, enum tool_member kind, int room, int *indexes) {
    int error = catalogue_check(TOOL_CATEGORIES, index);
    if (!error) list_members(index, kind, room, indexes);
    return error;
}

int tool_category_get_num_events(int index, int *count) {
    int error = catalogue_check(TOOL_CATEGORIES, index);
    if (!error) give_int(list_members(index, TOOL_EVENTS, 0, NULL), count);
    return error;
}
