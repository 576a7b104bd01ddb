/* Spawned processes are a job of their own, under an mpirun that the root starts. */
#pragma once

#include "boot/wire.h"
#include "comm/info.h"

struct spawn_request {
    int count;
    const char *const *commands;
    char **const *argvs; /* It, or any of its lists, may be NULL. */
    const int *maxprocs;
    struct info *const *infos;
    int total;          /* Of maxprocs. */
    int already_placed; /* Processes of this root's earlier spawns that still run. */
};

/* Appends mpirun's arguments, each with its terminator. True if they may lead to another host. */
bool spawn_write_arguments(const struct spawn_request *request, struct bytes *words);

/* Has this process wait at its exit for the jobs that it has spawned. */
void spawn_close(void);
