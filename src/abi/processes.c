#include "abi/processes.h"

#include "abi/error_codes.h"

int abi_comm_spawn_multiple(int count, const void *commands, char ***argvs, const int *maxprocs,
                            struct info *const *infos, int root, struct comm *comm,
                            struct comm **children, int *codes) {
    int requested;
    int error = comm_spawn_multiple(count, commands, argvs, maxprocs, infos, root, comm, children,
                                    &requested);
    for (int index = 0; codes && index < requested; index++) codes[index] = error_out(error);
    return error;
}
