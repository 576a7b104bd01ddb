/* Making communicators. A process that is left out gets NULL. An info may be NULL. */
#pragma once

#include "comm/comm.h"
#include "engine/request.h"

int comm_dup(struct comm *comm, struct comm **copy);
int comm_dup_with_info(struct comm *comm, const struct info *info, struct comm **copy);
int comm_idup(struct comm *comm, struct comm **copy, struct request **request);
int comm_idup_with_info(struct comm *comm, const struct info *info, struct comm **copy,
                        struct request **request);

/* A duplicate for the library's own use, as in a window or a file: no attributes, topology or
 * hints, and no callback runs. Release it with comm_free. */
int comm_dup_private(struct comm *comm, struct comm **copy);

int comm_split(struct comm *comm, int color, int key, struct comm **part);
int comm_split_type(struct comm *comm, int type, int key, const struct info *info,
                    struct comm **part);
int comm_create(struct comm *comm, struct group *group, struct comm **created);
int comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **created);
int comm_create_from_group(struct group *group, const char *tag, const struct info *info,
                           struct errhandler *handler, struct comm **created);

/* This checks its leaders itself. `bridge`, `remote_leader` and `tag` matter only at the local
 * leader, so `bridge` may be NULL elsewhere. */
int intercomm_create(struct comm *local, int local_leader, struct comm *bridge, int remote_leader,
                     int tag, struct comm **inter);
int intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *tag, const struct info *info,
                                 struct errhandler *handler, struct comm **inter);
int intercomm_merge(struct comm *inter, int high, struct comm **merged);
