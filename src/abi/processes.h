/* Spawning, whose error codes are in the interface's own numbering. */
#pragma once

#include "world/dynamic/dynamic.h"

int abi_comm_spawn_multiple(int count, const void *commands, char ***argvs, const int *maxprocs,
                            struct info *const *infos, int root, struct comm *comm,
                            struct comm **children, int *codes);
