/* Starting and ending MPI in the world model, and what a process may ask of its surroundings. */
#pragma once

#include "comm/comm.h"

/* MPI_Init is world_init_thread with SL_THREAD_SINGLE. Every level is provided as asked. */
int world_init_thread(int required, int *provided);
int world_finalize(void);
bool world_initialized(void);
bool world_finalized(void);
int world_thread_level(void);
bool world_is_thread_main(void);

/* True between MPI_Init and MPI_Finalize, and while a session is open. */
bool world_is_running(void);

/* The name stays the library's. */
int get_processor_name(const char **name);

/* With no `argv`, the process's own command line is described. */
int info_create_env(int argc, char **argv, struct info **info);

/* Fills MPI_INFO_ENV: the same, and what is known only in a job. */
int describe_job(int thread_level);

int get_hw_resource_info(struct info **info);

int alloc_mem(int64_t size, const struct info *info, void **base);
int free_mem(void *base);
