/* MPI_Comm_split_type. Every type begins with one split of the whole communicator, since processes
 * that pass MPI_UNDEFINED cannot know what the others asked for. */
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "world/create.h"
#include "world/hardware.h"
#include "world/session.h"

#include <limits.h>
#include <stdlib.h>

static const char resource_key[] = "mpi_hw_resource_type";

static int split_by_host(struct comm *comm, bool join, int key, struct comm **part) {
    return comm_split_wide(comm, join, process_of(job.id, job.host), key, part);
}

static int split_by_pset(struct comm *comm, const char *name, int key, struct comm **part) {
    int first, size;
    bool join = pset_find(name, &first, &size) && comm->group->session;
    return comm_split_wide(comm, join, process_of(job.id, first), key, part);
}

/* Splits a host's communicator further, and frees it. */
static int split_by_place(struct comm *host, int place, int error, struct comm **part) {
    if (!error) error = comm_split_wide(host, place >= 0, (uint64_t)place, 0, part);
    comm_free(host);
    return error;
}

/* A process that is in no one part gets the place `otherwise`; if that is negative, it is left out.
 */
static int split_guided(struct comm *comm, const char *resource, int otherwise, int key,
                        struct comm **part) {
    if (resource && !strcasecmp(resource, "mpi_shared_memory"))
        return split_by_host(comm, true, key, part);
    int level = resource ? hardware_level_named(resource) : -1;
    struct comm *host;
    int error = split_by_host(comm, level >= 0, key, &host);
    if (error || !host) return error;
    int places[HARDWARE_LEVELS] = {0};
    error = hardware_locate(places);
    return split_by_place(host, places[level] < 0 ? otherwise : places[level], error, part);
}

/* The widest level at which a host's processes are not all in one place, or -1. */
static int find_dividing_level(struct comm *host, const int mine[HARDWARE_LEVELS], int *found) {
    int(*all)[HARDWARE_LEVELS] = allocate((size_t)host->size, sizeof *all, "hardware places");
    if (!all) return SL_ERR_NO_MEM;
    int error = coll_allgather_bytes(mine, all, sizeof *all, host, COLL_NOW);
    for (int level = HARDWARE_LEVELS - 1; level >= 0 && !error; level--)
        for (int rank = 0; rank < host->size; rank++)
            if (all[rank][level] != mine[level]) *found = level;
    free(all);
    return error;
}

static int split_unguided(struct comm *comm, int key, struct info *info, struct comm **part) {
    struct comm *host;
    int error = split_by_host(comm, !comm_is_inter(comm), key, &host);
    if (error || !host) return error;
    int level = 0;
    if (host->size < comm->size) {
        *part = host;
    } else {
        int places[HARDWARE_LEVELS];
        level = -1;
        error = hardware_locate(places);
        if (!error) error = find_dividing_level(host, places, &level);
        error = split_by_place(host, level < 0 ? -1 : places[level], error, part);
    }
    if (error || !*part || !info) return error;
    return comm_hand_over(*part, info_set(info, resource_key, hardware_level_name(level)), part);
}

static int split(struct comm *comm, int type, int key, struct info *info, struct comm **part) {
    /* Open MPI's types, in their order. A process that spans several parts is alone there. */
    static const char resources[][9] = {"PU",      "Core",    "L1Cache", "L2Cache",
                                        "L3Cache", "Package", "NUMANode"};
    const char *pset = info_lookup(info, "mpi_pset_name");
    *part = NULL;
    if (type >= SL_COMM_TYPE_HWTHREAD && type <= SL_COMM_TYPE_NUMA)
        return split_guided(comm, resources[type - SL_COMM_TYPE_HWTHREAD], INT_MAX - job.rank, key,
                            part);
    if (type == SL_COMM_TYPE_RESOURCE_GUIDED && pset) return split_by_pset(comm, pset, key, part);
    switch (type) {
    case SL_UNDEFINED: return split_by_host(comm, false, key, part);
    case SL_COMM_TYPE_CLUSTER: return comm_split(comm, 0, key, part);
    case SL_COMM_TYPE_BOARD:
    case SL_COMM_TYPE_HOST:
    case SL_COMM_TYPE_CU:
    case SL_COMM_TYPE_SHARED: return split_by_host(comm, true, key, part);
    case SL_COMM_TYPE_HW_UNGUIDED: return split_unguided(comm, key, info, part);
    case SL_COMM_TYPE_HW_GUIDED:
    case SL_COMM_TYPE_RESOURCE_GUIDED:
        return split_guided(comm, info_lookup(info, resource_key), -1, key, part);
    default:
        return FAIL(SL_ERR_ARG, "split_type is neither MPI_UNDEFINED nor an MPI_COMM_TYPE_* value");
    }
}

int comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **part) {
    int error = split(comm, type, key, info, part);
    return error || !*part ? error : comm_hand_over(*part, comm_set_info(*part, info), part);
}
