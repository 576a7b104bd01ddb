/* Chooses ranks' processors with hwloc. */
#include "modules/hardware.h"

#include <errno.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hwloc_topology_t topology;
static char problem[256];

static bool load(void) {
    if (topology) return true;
    /* The plug-ins find devices, and take far longer to load than everything else here. */
    bool hides_plugins = !getenv("HWLOC_PLUGINS_PATH");
    if (hides_plugins) setenv("HWLOC_PLUGINS_PATH", "", false);
    bool failed = hwloc_topology_init(&topology);
    if (hides_plugins) unsetenv("HWLOC_PLUGINS_PATH");
    if (failed || hwloc_topology_load(topology)) {
        topology = NULL;
        return false;
    }
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (!hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS))
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(allowed);
    return true;
}

/* The type named, or the whole machine if there is no such thing here. */
static hwloc_obj_type_t type_of(const char *object) {
    hwloc_obj_type_t type;
    if (hwloc_type_sscanf(object, &type, NULL, 0)) return HWLOC_OBJ_MACHINE;
    if (hwloc_get_nbobjs_by_type(topology, type) > 0) return type;
    return type == HWLOC_OBJ_CORE ? HWLOC_OBJ_PU : HWLOC_OBJ_MACHINE;
}

static const char NO_HARDWARE[] = "hwloc cannot read this host's hardware";

static hwloc_cpuset_t bitmap_of(const cpu_set_t *processors) {
    hwloc_cpuset_t bitmap = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(topology, bitmap, processors,
                                           sizeof(struct processor_set));
    return bitmap;
}

static int count(const char *object) {
    return load() ? hwloc_get_nbobjs_by_type(topology, type_of(object)) : 1;
}

/* The object after `previous` that shares a processor with `within`, or NULL. */
static hwloc_obj_t next_within(hwloc_const_cpuset_t within, hwloc_obj_type_t type,
                               hwloc_obj_t previous) {
    return hwloc_get_next_obj_covering_cpuset_by_type(topology, within, type, previous);
}

/* Deals ranks over the domains, and within each over its units, going round when they run out. */
static void deal(const struct binding *binding, int turn, hwloc_cpuset_t chosen) {
    int domains = count(binding->domain), group = turn / binding->ranks_per_domain;
    hwloc_const_cpuset_t domain =
        hwloc_get_obj_by_type(topology, type_of(binding->domain), (unsigned)(group % domains))
            ->cpuset;
    int64_t place = group / domains * binding->ranks_per_domain + turn % binding->ranks_per_domain;
    hwloc_obj_type_t type = type_of(binding->unit);
    int units = 0;
    for (hwloc_obj_t unit = NULL; (unit = next_within(domain, type, unit));) units++;
    hwloc_obj_t unit = NULL;
    for (int index = 0; index < units; index++) {
        unit = next_within(domain, type, unit);
        int64_t first = place * binding->units_per_rank % units;
        if ((index - first + units) % units < binding->units_per_rank)
            hwloc_bitmap_or(chosen, chosen, unit->cpuset);
    }
}

/* Adds the objects that a list such as "0,2-3" or "*" names, counting from 0 inside `within`. */
static bool add_listed(const char *list, hwloc_obj_type_t type, hwloc_const_cpuset_t within,
                       hwloc_cpuset_t chosen) {
    hwloc_bitmap_t indexes = hwloc_bitmap_alloc_full();
    bool everything = !strcmp(list, "*");
    bool valid = everything || !hwloc_bitmap_list_sscanf(indexes, list);
    int found = 0;
    for (hwloc_obj_t object = NULL; (object = next_within(within, type, object)); found++)
        if (hwloc_bitmap_isset(indexes, (unsigned)found))
            hwloc_bitmap_or(chosen, chosen, object->cpuset);
    valid = valid &&
            (everything || (!hwloc_bitmap_iszero(indexes) && hwloc_bitmap_last(indexes) < found));
    if (!valid)
        snprintf(problem, sizeof problem, "there is no %s %s, and those here are 0 to %d",
                 type == HWLOC_OBJ_PACKAGE ? "package" : "core", list, found - 1);
    hwloc_bitmap_free(indexes);
    return valid;
}

/* CORES or PACKAGES:CORES, with semicolons between several. */
static bool add_slots(char *slots, const char *unit, hwloc_cpuset_t chosen) {
    hwloc_const_cpuset_t machine = hwloc_topology_get_topology_cpuset(topology);
    hwloc_obj_type_t core = type_of(strcmp(unit, "pu") ? "core" : "pu"),
                     package = type_of("package");
    hwloc_cpuset_t packages = hwloc_bitmap_alloc();
    bool valid = true;
    for (char *cores; valid && (cores = strsep(&slots, ";"));) {
        if (!strchr(cores, ':')) {
            valid = add_listed(cores, core, machine, chosen);
            continue;
        }
        hwloc_bitmap_zero(packages);
        valid = add_listed(strsep(&cores, ":"), package, machine, packages);
        for (hwloc_obj_t each = NULL; valid && (each = next_within(packages, package, each));)
            valid = add_listed(cores, core, each->cpuset, chosen);
    }
    hwloc_bitmap_free(packages);
    return valid;
}

/* Reads a list or a mask of the kernel's numbers, all of which must be among `present`. */
static bool read_numbers(const char *list, const char *what, hwloc_const_bitmap_t present,
                         hwloc_bitmap_t numbers) {
    bool is_mask = !strncasecmp(list, "0x", 2);
    if (!(is_mask ? hwloc_bitmap_taskset_sscanf : hwloc_bitmap_list_sscanf)(numbers, list) &&
        !hwloc_bitmap_iszero(numbers) && hwloc_bitmap_isincluded(numbers, present))
        return true;
    int used =
        snprintf(problem, sizeof problem, "there is no %s %.80s, and those here are ", what, list);
    hwloc_bitmap_list_snprintf(problem + used, sizeof problem - (size_t)used, present);
    return false;
}

static void deal_processors(int each, int turn, hwloc_const_cpuset_t all, hwloc_cpuset_t chosen) {
    int total = hwloc_bitmap_weight(all), first = (int)((int64_t)turn * each % total), index = 0;
    for (int number = -1; (number = hwloc_bitmap_next(all, number)) >= 0; index++)
        if ((index - first + total) % total < each) hwloc_bitmap_set(chosen, (unsigned)number);
}

static const char *choose(const struct binding *binding, int turn, const char *list,
                          struct processor_set *chosen) {
    char *slots = load() ? strdup(list) : NULL;
    if (!slots) return NO_HARDWARE;
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    bool by_number = !strcmp(binding->unit, PROCESSOR), valid = true;
    if (*list)
        valid = by_number ? read_numbers(list, "processor", all, set)
                          : add_slots(slots, binding->unit, set);
    else if (by_number)
        deal_processors(binding->units_per_rank, turn, all, set);
    else
        deal(binding, turn, set);
    hwloc_cpuset_to_glibc_sched_affinity(topology, set, chosen->words, sizeof *chosen);
    hwloc_bitmap_free(set);
    free(slots);
    return valid ? NULL : problem;
}

struct place {
    int earlier, object; /* Sets in the same object that come before it, and that object. */
    struct processor_set set;
};

static int compare_places(const void *first, const void *second) {
    const struct place *a = first, *b = second;
    return a->earlier != b->earlier ? a->earlier - b->earlier : a->object - b->object;
}

static void renumber(const char *object, int ranks, struct processor_set *sets) {
    struct place *places = calloc((size_t)ranks, sizeof *places);
    for (int rank = 0; places && rank < ranks; rank++) {
        hwloc_cpuset_t processors = bitmap_of(sets[rank].words);
        hwloc_obj_t first = next_within(processors, type_of(object), NULL);
        places[rank] = (struct place){0, first ? (int)first->logical_index : 0, sets[rank]};
        for (int other = 0; other < rank; other++)
            places[rank].earlier += places[other].object == places[rank].object;
        hwloc_bitmap_free(processors);
    }
    if (places) qsort(places, (size_t)ranks, sizeof *places, compare_places);
    for (int rank = 0; places && rank < ranks; rank++) sets[rank] = places[rank].set;
    free(places);
}

static const char *restrict_to(const char *cores, const char *excluded_processors) {
    if (!load()) return NO_HARDWARE;
    hwloc_cpuset_t kept = hwloc_bitmap_alloc(), excluded = hwloc_bitmap_alloc();
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    bool valid = add_listed(*cores ? cores : "*", type_of("core"), all, kept);
    bool is_read =
        !*excluded_processors || !hwloc_bitmap_list_sscanf(excluded, excluded_processors);
    hwloc_bitmap_andnot(kept, kept, excluded);
    bool is_left = is_read && !hwloc_set_cpubind(topology, kept, HWLOC_CPUBIND_PROCESS) &&
                   !hwloc_topology_restrict(topology, kept, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(kept);
    hwloc_bitmap_free(excluded);
    return !valid    ? problem
           : is_left ? NULL
                     : "the list of processors to exclude is malformed, or leaves none";
}

static const char *bind_memory(bool interleaves, const char *nodes, const cpu_set_t *processors) {
    if (!load()) return NO_HARDWARE;
    hwloc_const_nodeset_t all = hwloc_topology_get_topology_nodeset(topology);
    hwloc_bitmap_t own = processors ? bitmap_of(processors) : hwloc_bitmap_alloc_full(),
                   set = hwloc_bitmap_alloc();
    if (!*nodes) hwloc_cpuset_to_nodeset(topology, own, set);
    bool valid = !*nodes || read_numbers(nodes, "NUMA node", all, set);
    bool is_bound =
        valid && !hwloc_set_membind(
                     topology, set, interleaves ? HWLOC_MEMBIND_INTERLEAVE : HWLOC_MEMBIND_BIND,
                     HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT);
    const char *cause = !valid ? problem : is_bound ? NULL : strerror(errno);
    hwloc_bitmap_free(own);
    hwloc_bitmap_free(set);
    return cause;
}

static void share(int ranks, struct processor_set *shares) {
    const char *unit = ranks <= count("core") ? "core" : "pu";
    int units = count(unit);
    hwloc_cpuset_t set = ranks <= units && load() ? hwloc_bitmap_alloc() : NULL;
    for (int rank = 0, next = 0; set && rank < ranks; rank++) {
        hwloc_bitmap_zero(set);
        for (; next < spread_member(units, ranks, rank + 1); next++)
            hwloc_bitmap_or(set, set,
                            hwloc_get_obj_by_type(topology, type_of(unit), (unsigned)next)->cpuset);
        hwloc_cpuset_to_glibc_sched_affinity(topology, set, shares[rank].words, sizeof *shares);
    }
    hwloc_bitmap_free(set);
}

static struct seat locate(const struct processor_set *set) {
    static const char *const parts[SEAT_LEVELS] = {"package", "numanode", "l3cache"};
    hwloc_cpuset_t processors = bitmap_of(set->words);
    struct seat seat = {.own_node = -1};
    for (int level = 0; level < SEAT_LEVELS; level++) {
        hwloc_obj_t part = next_within(processors, type_of(parts[level]), NULL);
        seat.parts[level] = part ? (int)part->logical_index : 0;
        if (part && level == SEAT_NUMA_NODE && count("numanode") > 1 &&
            hwloc_bitmap_isincluded(processors, part->cpuset))
            seat.own_node = (int)part->os_index;
    }
    hwloc_bitmap_free(processors);
    return seat;
}

static void describe(const struct processor_set *set, char *text, size_t room) {
    hwloc_cpuset_t processors = bitmap_of(set->words);
    size_t used = (size_t)snprintf(text, room, "is bound to processors ");
    hwloc_bitmap_list_snprintf(text + used, room - used, processors);
    hwloc_bitmap_free(processors);
}

__attribute__((visibility("default"))) const struct hardware_module module = {
    count, choose, share, renumber, restrict_to, bind_memory, locate, describe};
