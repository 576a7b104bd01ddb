/* Starting processes and joining other jobs. Parameters that matter only at the root are not
 * looked at elsewhere. An info may be NULL. A port name that is returned lasts until the next. */
#pragma once

#include "comm/comm.h"

/* `*requested` is how many processes were asked for, also on failure. */
int comm_spawn_multiple(int count, const char *const *commands, char **const *argvs,
                        const int *maxprocs, struct info *const *infos, int root, struct comm *comm,
                        struct comm **children, int *requested);
int comm_get_parent(struct comm **parent);

int open_port(const char **name);
int close_port(const char *name);
int comm_accept(const char *name, int root, struct comm *comm, struct comm **inter);
int comm_connect(const char *name, const struct info *info, int root, struct comm *comm,
                 struct comm **inter);
int comm_join(int socket, struct comm **inter);
int comm_disconnect(struct comm *comm);
/* Collective, once all members are known to have finished with the communicator. Afterwards a
 * process may die, since the others no longer count on it for this communicator's sake. */
int comm_part_from_foreign(struct comm *comm);

int publish_name(const char *service, const char *port_name);
int unpublish_name(const char *service, const char *port_name);
int lookup_name(const char *service, const char **port_name);

/* As MPI_COMM_WORLD comes to life: in a spawned job, makes the parent communicator. */
int spawn_meet_parents(void);

/* As the library ends, before the engine closes. */
void dynamic_close(void);
