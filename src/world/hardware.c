#include "world/hardware.h"

#include "base/error.h"
#include "world/world.h"

#include <dlfcn.h>
#include <errno.h>
#include <hwloc.h>

#define PREFIX "hwloc://"

static const struct {
    const char *name;
    hwloc_obj_type_t type;
} levels[HARDWARE_LEVELS] = {
    {PREFIX "Machine", HWLOC_OBJ_MACHINE},
    {PREFIX "Package", HWLOC_OBJ_PACKAGE},
    {PREFIX "NUMANode", HWLOC_OBJ_NUMANODE},
    {PREFIX "Die", HWLOC_OBJ_DIE},
    {PREFIX "L3Cache", HWLOC_OBJ_L3CACHE},
    {PREFIX "L2Cache", HWLOC_OBJ_L2CACHE},
    {PREFIX "L1Cache", HWLOC_OBJ_L1CACHE},
    {PREFIX "Core", HWLOC_OBJ_CORE},
    {PREFIX "PU", HWLOC_OBJ_PU},
};

const char *hardware_level_name(int level) {
    return levels[level].name;
}

int hardware_level_named(const char *name) {
    for (int level = 0; level < HARDWARE_LEVELS; level++)
        if (!strcasecmp(name, levels[level].name) ||
            !strcasecmp(name, levels[level].name + strlen(PREFIX)))
            return level;
    return -1;
}

/* One of hwloc's functions, from the open `library`. */
#define HWLOC(function) ((__typeof__(hwloc_##function) *)dlsym(library, "hwloc_" #function))

static int place_at(void *library, hwloc_topology_t machine, hwloc_obj_type_t type,
                    hwloc_const_cpuset_t binding) {
    int depth = HWLOC(get_type_depth)(machine, type);
    unsigned count = HWLOC(get_nbobjs_by_depth)(machine, depth);
    for (unsigned part = 0; part < count; part++)
        if (HWLOC(bitmap_isincluded)(binding,
                                     HWLOC(get_obj_by_depth)(machine, depth, part)->cpuset))
            return (int)part;
    return count ? PLACE_SPANS_SEVERAL : PLACE_LEVEL_ABSENT;
}

/* Linux says all that is needed. The x86 probe moves the thread, and complains under valgrind. */
static int load_machine(void *library, hwloc_topology_t machine) {
    HWLOC(topology_set_components)(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    return HWLOC(topology_load)(machine);
}

int hardware_locate(int places[HARDWARE_LEVELS]) {
    void *library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
    if (!library) return FAIL(SL_ERR_OTHER, "this call needs hwloc 2.1: %s", dlerror());
    hwloc_topology_t machine = NULL;
    hwloc_cpuset_t binding = HWLOC(bitmap_alloc)();
    int error = SL_SUCCESS;
    if (!binding || HWLOC(topology_init)(&machine) || load_machine(library, machine) ||
        HWLOC(get_cpubind)(machine, binding, HWLOC_CPUBIND_PROCESS))
        error = FAIL(SL_ERR_OTHER, "hwloc cannot describe this host: %s", strerror(errno));
    for (int level = 0; level < HARDWARE_LEVELS && !error; level++)
        places[level] = place_at(library, machine, levels[level].type, binding);
    if (machine) HWLOC(topology_destroy)(machine);
    HWLOC(bitmap_free)(binding);
    dlclose(library);
    return error;
}

int get_hw_resource_info(struct info **info) {
    int places[HARDWARE_LEVELS];
    struct info *made = NULL;
    int error = hardware_locate(places);
    if (!error) error = info_create(&made);
    for (int level = 0; level < HARDWARE_LEVELS && !error; level++)
        if (places[level] != PLACE_LEVEL_ABSENT)
            error = info_set(made, levels[level].name, places[level] >= 0 ? "true" : "false");
    return info_hand_over(made, error, info);
}
